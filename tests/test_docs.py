"""The manual's examples run, its links lead somewhere, and its command reference is current.

Run as a module, this rewrites the reference.
"""

import json
import re
import secrets
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ato.cli.main import app
from tests.loop import label, labelled_tasks
from tests.marked import cell, sentences
from tests.reviews import SUBJECTS, reviews, write_csv

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = ROOT / "docs" / "commands.md"
# These start servers of their own; test_up.py and test_the_loop.py run them.
RUN_ELSEWHERE = ("ato up", "label-studio-ml ", 'echo "from ato.backend.plugin')


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def reference(*words):
    text = CliRunner().invoke(app, [*words, "--help"], prog_name="ato", terminal_width=116).output
    title = f"## {' '.join(['ato', *words])}" if words else "# Commands\n\nThis page is made from `--help`."
    names = re.findall(r"^  (\S+)", text.partition("\nCommands:\n")[2], re.MULTILINE)
    return "\n".join([f"{title}\n\n```text\n{text}```\n", *(reference(*words, name) for name in names)])


def test_the_command_reference_is_current():
    assert REFERENCE.read_text(encoding="utf-8") == reference(), "Run: python -m tests.test_docs"


def test_help_imports_nothing_heavy():
    script = "import sys, ato.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "httpx", "rich", "pydantic"}.intersection(loaded)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in blocks(page, "python"):
        exec(compile(example, page.name, "exec"), names)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_shell_examples_run(page, new_project, serve, team, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [{"id": row["id"], "text": row["text"], "stars": row["stars"]} for row in reviews(140)]
    write_csv(tmp_path / "labelled.csv", rows)
    write_csv(tmp_path / "reviews.csv", rows[:60] + [row | {"stars": ""} for row in rows[60:100]])
    subjects = [{"text": row["text"], "subject": row["subject"], "llm": row["subject"]} for row in reviews(80)]
    write_csv(tmp_path / "subjects.csv", subjects[:40] + [row | {"subject": ""} for row in subjects[40:]])
    (tmp_path / "subjects.txt").write_text("\n".join(SUBJECTS))
    marked = (
        {"text": text, "spans": cell(spans) if at < 40 else None} for at, (text, spans) in enumerate(sentences(60))
    )
    (tmp_path / "names.jsonl").write_text("\n".join(map(json.dumps, marked)))
    project_id, backend_url = new_project(labelled_tasks(115, 50)).id, None
    for person in team[:2]:
        label(person, project_id, 1)
    lines = [line for example in blocks(page, "sh") for line in example.splitlines()]
    for line in (line for line in lines if not line.startswith(RUN_ELSEWHERE)):
        if line == "ato serve &":
            backend_url = serve().url
            continue
        line = line.replace("--project 1", f"--project {project_id}").replace("Reviews", secrets.token_hex(6))
        program, *words = shlex.split(line.replace("http://127.0.0.1:9090", str(backend_url)), comments=True)
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert (program, done.exit_code) == ("ato", 0), line + done.output
        assert "--json" not in words or json.loads(done.stdout)
        assert "-o" not in words or Path(words[words.index("-o") + 1]).exists()


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
