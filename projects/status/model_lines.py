"""What `ato status` says of the backend's last fit."""

from collections.abc import Iterator

from ato.backend.training.gate import Trial, Verdict
from ato.corpus.tables.names import quoted
from ato.models.prelabels import PrelabelQuality
from ato.models.quality import Quality
from ato.runtime.json_types import Json


def model_lines(fit: Json) -> Iterator[str]:
    """`fit` is a `Fit.summary`, perhaps of an older backend."""
    if not fit["labelled"] and not fit["quality"]:
        yield str(Trial().verdict)
    for control, quality in fit["quality"].items():
        yield f"{control}:"
        whether = fit.get("whether", {}).get(control)
        if found := fit.get("suggestions", {}).get(control):
            verdict = Verdict(**found)
            yield f"  {verdict}"
            if verdict.on and verdict.offered and not whether:
                yield f"  {_offered(verdict.offered, fit['min_confidence'])}"
        yield f"  {Quality(**quality).summary()}"
        if found and found["on"] and quality["n_labels"] and not quality["earned"]:
            yield "  That is a stricter test than the one that starts suggestions, and takes more labels to pass."
        if theirs := fit.get("prelabels", {}).get(control):
            figures = PrelabelQuality(**theirs["quality"])
            yield f"  It also learns from the predictions of {quoted(theirs['model_version'])}. {figures.summary()}"
        if whether:
            yield f"  Whether it is answered: {Quality(**whether).summary()}"
    if any(0 < quality["n_labels"] < fit["labelled"] for quality in fit["quality"].values()):
        yield (
            "Scores rest on the labels that no suggestion could sway or select: imported ones unless they lack "
            "answers that other tasks need, those from before the first suggestion, and the tenth of the tasks that "
            "never gets one."
        )
    if hint := fit.get("encoder_hint"):
        yield f"{hint} Give it to `ato up`, `ato serve` or `ato connect`."


def _offered(offered: Json, min_confidence: float) -> str:
    low, high = offered["interval"]
    rule = f"A task gets one if the model is at least {min_confidence:.0%} sure. " if min_confidence else ""
    return (
        f"{rule}Of {offered['n']:,} held-out labels, {offered['count']:,} would get one, and {offered['right']:.0%} of "
        f"what is suggested there is right (95% interval {low:.0%} to {high:.0%})."
    )
