"""The names that `--model` takes. Nothing heavy is imported here, so a name is checked at once."""

import importlib.util
from dataclasses import dataclass

from ato.corpus.errors import AtoError, import_extra
from ato.corpus.scale import Kind


@dataclass(frozen=True)
class Model:
    """What a name stands for.

    Attributes:
        family: "stack" and "ridge" learn from text features; the others are the papers' estimators on word counts.
        uses_corpus: Whether a papers' estimator also sees the unlabelled documents.
        gaussian_process: Whether a Gaussian process takes the place of the ridge on topic mixtures.
        phrases: Whether the counts are the sLDA report's, of stems and their runs, and not the thesis's.
    """

    family: str
    uses_corpus: bool = False
    gaussian_process: bool = False
    phrases: bool = False

    @property
    def is_from_papers(self) -> bool:
        return self.family not in ("stack", "ridge")

    def fits(self, kind: Kind) -> bool:
        if kind is Kind.SPANS:
            return self.family == "stack"
        return kind is not Kind.MULTI or not self.is_from_papers


MODELS = {
    "auto": Model("stack"),
    "ridge": Model("ridge"),
    "anchor": Model("anchor"),
    "anchor-gp": Model("anchor", gaussian_process=True),
    "anchor-corpus": Model("anchor", uses_corpus=True),
    "anchor-corpus-gp": Model("anchor", uses_corpus=True, gaussian_process=True),
    "slda": Model("slda"),
    "sslda": Model("slda", uses_corpus=True),
    "slda-phrases": Model("slda", phrases=True),
    "gibbs": Model("gibbs"),
}
MODEL_NAMES = f"auto (the best), ridge (a baseline), or a model of the papers: {', '.join(list(MODELS)[2:])}"


def check_model(name: str, kind: Kind | None = None) -> None:
    """Refuse a name that is unknown, that needs a missing extra, or that cannot learn labels of this kind."""
    if name not in MODELS:
        raise AtoError(f"There is no model {name!r}. Give --model one of: {', '.join(MODELS)}.")
    if kind is not None and not MODELS[name].fits(kind):
        fitting = ", ".join(other for other, model in MODELS.items() if model.fits(kind))
        task = "mark spans" if kind is Kind.SPANS else "give a text several labels"
        raise AtoError(f"The model {name} cannot {task}. Give --model one of: {fitting}.")
    if MODELS[name].family == "gibbs" and not importlib.util.find_spec("tomotopy"):
        import_extra("tomotopy", "gibbs")
