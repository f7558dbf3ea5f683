"""The strategies' names, and what each asks of the model. Nothing heavy is imported, so a name is checked at once."""

from itertools import product

from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind
from ato.models.registry import MODELS, check_model

WITHOUT_MODEL = ("random", "shortest", "longest")
BY_VARIANCE = ("variance", "binned-highest-variance", "binned-lowest-variance")
SIMPLE = (*WITHOUT_MODEL, "entropy", "least-confidence", "committee", *BY_VARIANCE, "balanced-centroid")
REPRESENTATIONS = ("top-topic", "topic-composition", "topic-words")
COMPARISONS = ("centroid", "sum")
DISTANCES = ("l1", "l2", "jsd")

DIVERSE = {"-".join(parts): parts for parts in product(REPRESENTATIONS, COMPARISONS, DISTANCES)}
DIVERSE |= {name: (name, "centroid", "jsd") for name in REPRESENTATIONS}
STRATEGY_NAMES = (
    f"{', '.join(SIMPLE + REPRESENTATIONS)}; the last three may end in -centroid or -sum and then -l1, -l2 or -jsd"
)


def check_strategy(name: str, model: str = "auto", kind: Kind | None = None, flag: str = "--select") -> None:
    """Refuse a name that is unknown or, given the kind of label, a strategy that the model cannot serve."""
    if name not in SIMPLE and name not in DIVERSE:
        raise AtoError(f"There is no strategy {name!r}. Give {flag} one of: {STRATEGY_NAMES}.")
    check_model(model, kind)
    if kind is not None and (reason := misfit(name, model, kind)):
        raise AtoError(f"The strategy {name} {reason}. Give another {flag}.")


def misfit(name: str, model: str, kind: Kind) -> str | None:
    """Why the strategy cannot run with this model and kind of label, if it cannot."""
    if kind is Kind.SPANS and name in ("entropy", "committee", *BY_VARIANCE):
        return "cannot weigh spans, as least-confidence can"
    is_numeric = kind not in (Kind.CLASS, Kind.MULTI)
    has_probabilities = not is_numeric or (kind is Kind.RATING and not MODELS[model].is_from_papers)
    if name == "entropy" and not has_probabilities:
        return "needs classes, or ratings with --model auto or ridge"
    if name in BY_VARIANCE and not is_numeric:
        return "needs labels that are ratings, numbers or dates"
    return None
