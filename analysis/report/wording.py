"""Numbers as a reader wants them, and the sentences that the page and the terminal share."""

from ato.runtime.json_types import Json

CURVE_VERDICTS = {
    "still_helping": "More labels still help the model.",
    "levelled_off": "The model has levelled off: more labels of this kind add little.",
    "unclear": "It is not clear whether more labels still help the model.",
}


def change(percent_saved: float) -> str:
    size = abs(percent_saved)
    return f"{size:,.{1 if size < 1 else 0}f}% {'less' if percent_saved >= 0 else 'more'}"


def duration(seconds: float) -> str:
    size, unit = (seconds, "s") if seconds < 180 else (seconds / 60, "min") if seconds < 3600 else (seconds / 3600, "h")
    return f"{size:,.{1 if size < 100 and unit != 'min' else 0}f}\N{NO-BREAK SPACE}{unit}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def p_value(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.2g}"


def reliability(agreement: Json) -> str:
    """By the customary thresholds, unless the interval spans both."""
    alpha = agreement["alpha"]
    if agreement["low"] < 0.667 and agreement["high"] > 0.8:
        return "too uncertain to judge"
    return "reliable" if alpha >= 0.8 else "fit for tentative conclusions" if alpha >= 0.667 else "too low to rely on"


def summary(report: Json) -> list[str]:
    """The report in a few lines."""
    totals, progress = report["totals"], report.get("progress", {})
    work = f"{counted(totals['annotations'], 'annotation')} by {counted(totals['annotators'], 'annotator')}"
    pace = f"; the median label took {duration(totals['median_seconds'])}" if totals["timed"] else ""
    lines = [report["headline"]["answer"], report["headline"]["detail"], f"{work}{pace}."]
    if progress.get("hours_left"):
        lines.append(
            f"{counted(progress['labels_left'], 'label')} left: about {duration(3600 * progress['hours_left'])}."
        )
    if broken := [seat for seat in report.get("seats", ()) if not seat["counted"]]:
        lines.append(f"Left out for not following the assigned order: {counted(len(broken), 'seat')}.")
    if "learning" in report:
        lines.append(CURVE_VERDICTS[report["learning"]["verdict"]])
    if shown := report.get("suggestions"):
        lines.append(f"{shown['kept'] / shown['shown']:.0%} of {counted(shown['shown'], 'suggestion')} were kept.")
    for one in report.get("agreement", ()):
        lines.append(f"Agreement on {one['control']}: alpha {one['alpha']:.2f}, {reliability(one)}.")
    if "label_errors" in report:
        lines.append(f"Worth a second look: {counted(len(report['label_errors']), 'label')}.")
    return lines
