"""How well a tagger marks each label, and what annotators did with suggested spans."""

from collections.abc import Sequence
from dataclasses import asdict

from ato.analysis.annotations import SPAN_COLUMNS, Annotation, blind_ids
from ato.corpus.codebook import Codebook
from ato.corpus.scale import Kind, Scale
from ato.models.features import CorpusFeatures
from ato.models.learning import learn
from ato.runtime import progress
from ato.runtime.json_types import Json

KEYS = ("n_labels", "figures", "intervals", "by_label")


def tagger_figures(
    rows: Sequence[Annotation], annotations: Sequence[Annotation], name: str, codebook: Codebook | None
) -> tuple[Json, dict[object, float]]:
    """As `quality.model_figures`, for the labels `rows` of a control that marks spans."""
    texts, labels, blind = [row.text or "" for row in rows], [row.labels[name] for row in rows], blind_ids(annotations)
    with progress.step("Checking the spans"):
        corpus = CorpusFeatures.fit(list(dict.fromkeys(texts)), spans=True)
        judged = [id(row) in blind for row in rows]
        learner = learn(
            corpus, corpus.transform(texts), labels, Scale(Kind.SPANS), codebook=codebook, unassisted=judged
        )
    found = {key: value for key, value in asdict(learner.quality).items() if key in KEYS}
    shown = (tuple(span for span, _ in offers) for offers in learner.held_out.offers())
    agreeing: dict[object, float] = {
        row.task_id: float(guess == row.labels[name]) for row, guess in zip(rows, shown, strict=True)
    }
    return {"tagger": found["by_label"] and {"control": name, **found}}, agreeing


def span_edits(annotations: Sequence[Annotation]) -> Json | None:
    """The sums of the export's counts. `removed` is None unless every row knows it."""
    rows = [row for row in annotations if row.spans_kept is not None]
    counts = {name.removeprefix("spans_"): [getattr(row, name) for row in rows] for name in SPAN_COLUMNS}
    return {name: None if None in own else sum(own) for name, own in counts.items()} if rows else None
