"""`ato up`."""

import shlex
import signal
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ato.backend.options import LIKELY, Options
from ato.cli import options, printing, question
from ato.cli.importing import Budget, Gold, LabelConfig, Labels, NoAnnotations, Prelabels, page_for
from ato.corpus.errors import AtoError

app = typer.Typer()


@app.command()
def up(
    context: typer.Context,
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", help="Your documents. Without it, the last project opens, or at first the demo."
        ),
    ] = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Open the demo: passages of speeches to put in their era.")
    ] = False,
    title: Annotated[
        str | None,
        typer.Option("--title", metavar="T", help="The project to open or make; a new one is named after FILE."),
    ] = None,
    text: options.Text = None,
    encoding: options.Encoding = None,
    no_header: options.NoHeader = False,
    classes: question.Classes = None,
    codebook: question.CodebookFile = None,
    scale: question.Scale = None,
    entities: question.Entities = None,
    multi: question.Multi = False,
    question_text: question.QuestionText = None,
    topic_line: question.TopicLine = None,
    label_config: LabelConfig = None,
    label: Labels = None,
    unlabelled: options.Unlabelled = None,
    prelabels: Prelabels = None,
    no_annotations: NoAnnotations = False,
    budget: Budget = None,
    gold: Gold = None,
    double_code: options.DoubleCode = None,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Let invited colleagues join, at this address of this computer or, with 0.0.0.0, at any. No TLS.",
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=65535, help="Label Studio's port; by default 8080, if free.")
    ] = None,
    backend_port: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=65535, help="The backend's port; by default 9090, if free.")
    ] = None,
    model: options.Model = "auto",
    encoder: options.Encoder = None,
    topics: options.Topics = None,
    min_confidence: options.MinConfidence = LIKELY,
    seed: options.Seed = 0,
) -> None:
    """Start Label Studio and the backend on this machine, with FILE as a project in topic order.

    --classes, --codebook, --scale or --entities say what people are asked; without them or --label, it is five stars.
    Ctrl-C stops both. The next start resumes that project, and adds only rows that it has never held.
    """
    for_files = "text", "gold", "encoding", "no_header", "label", "unlabelled", "prelabels", "no_annotations"
    if file is None and (given := options.typed_flags(context, *for_files)):
        raise AtoError(f"There is no FILE for {' and '.join(given)} to describe. Give a file, or leave that out.")
    if file is not None and demo:
        raise AtoError("Give either FILE or --demo.")
    from ato.projects.finish.notice import is_closed
    from ato.projects.importing.cells import Coded
    from ato.projects.importing.options import ImportOptions
    from ato.projects.review import double_coding
    from ato.projects.up import sharing
    from ato.projects.up.opening import Opening, Request, prepare
    from ato.projects.up.stack import running
    from ato.studio.api.members import invitation_link
    from ato.studio.local.server import HOST
    from ato.studio.page.question import Question

    model_options = Options(model, encoder, topics, min_confidence, seed)
    coded = Coded(label or [], prelabels, unlabelled or [], not no_annotations)
    from_flags = Question.from_flags(classes, codebook, scale, multi, question_text, entities)
    asked, xml = page_for(from_flags, label_config, coded)
    importing = ImportOptions(
        budget, gold, n_topics=topics, encoder=encoder, seed=seed, topic_line=topic_line, coded=coded, question=asked
    )
    host = sharing.checked_host(host)
    addresses = sharing.addresses(host) if host else []
    request = prepare(
        Request(importing, file, demo, title and title.strip(), xml, text, encoding, header=not no_header)
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), running(port, backend_port, model_options, host) as stack:
        opening = Opening(stack.studio, stack.backend_url, request)
        url = stack.studio.page_url(project := opening.open())
        doubled = double_coding.double_code(stack.studio, opened := stack.studio.project(project), double_code)
        if is_done := is_closed(opened) and not opening.added:
            opening.said.append(f"Its goal is met. For the data set, run: ato finish --project {project} -o OUT.csv")
        elif doubled:
            opening.said.append(str(doubled))
        link = invitation_link(stack.studio)
        links = [link.replace(HOST, address, 1) for address in addresses] or [link]
        login = stack.server.login
        changed = f"the one that you set. For a new one, delete {stack.credentials_file} and start again."
        lines = [
            *opening.said,
            f"Open {url}" + " and press Label All Tasks." * (not is_done),
            f"  Email:     {login.email}",
            f"  Password:  {login.password if stack.server.password_fits else changed}",
            *(f"  Invite:    {link}" for link in links),
            f"  Commands:  source {shlex.quote(str(stack.settings_file))}",
            sharing.NO_TLS if host else "Only this computer can reach it. To let colleagues join, add --host 0.0.0.0.",
            "Ctrl-C stops both servers; the next start resumes.",
        ]
        printing.result(None, lines, as_json=False)
        while True:
            stack.server.check_running()
            time.sleep(1)
