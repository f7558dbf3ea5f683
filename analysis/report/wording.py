"""Numbers as a reader wants them, and the sentences that the page and the terminal share."""

from collections.abc import Sequence

from ato.runtime.json_types import Json


def change(percent_saved: float) -> str:
    size = abs(percent_saved)
    return f"{size:,.{1 if size < 1 else 0}f}% {'less' if percent_saved >= 0 else 'more'}"


def duration(seconds: float) -> str:
    unit, size = _unit(seconds)
    return f"{seconds / size:,.{1 if seconds < 100 * size and unit != 'min' else 0}f}\N{NO-BREAK SPACE}{unit}"


def part_of(seconds: float, total: float) -> str:
    """A duration in the unit of the total, so that a column can be added up."""
    unit, size = _unit(total)
    return f"{seconds / size:,.{2 if total < 10 * size else 1}f}\N{NO-BREAK SPACE}{unit}"


def _unit(seconds: float) -> tuple[str, int]:
    return ("s", 1) if seconds < 180 else ("min", 60) if seconds < 3600 else ("h", 3600)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def p_value(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.2g}"


def between(low: float, high: float) -> str:
    return f"{change(low)} to {change(high)}"


def _score(value: float, is_share: bool) -> str:
    return f"{value:.0%}" if is_share else f"{value:,.{2 if value < 100 else 0}f}"


def with_interval(figure: Json, is_share: bool = True) -> str:
    """For a figure with `mean`, `low` and `high`."""
    mean, low, high = (_score(figure[name], is_share) for name in ("mean", "low", "high"))
    return f"{mean} (95% interval: {low} to {high})"


def accuracy(record: Json) -> str:
    """This and the next two are the cells of an annotator's record."""
    if record["accuracy"] is None:
        return "not known"
    return f"{record['accuracy']:.0%} ({record['low']:.0%} to {record['high']:.0%})"


def kept_wrong(record: Json) -> str:
    return f"{record['kept_wrong_suggestions']:,} of {wrong:,}" if (wrong := record["wrong_suggestions"]) else "–"


def confusions(record: Json) -> str:
    return "; ".join(f"“{one['gave']}” for “{one['final']}” ({one['count']})" for one in record["confusions"]) or "–"


def seat_progress(seat: Json) -> str:
    """For example "12 of 90" or "88 of 90 (2 by others), finished"."""
    done = seat["labelled"] + seat["skipped"]
    if seat["size"] is None:
        return f"{done:,}"
    others = f" ({seat['by_others']:,} by others)" if seat["by_others"] else ""
    return f"{done:,} of {seat['size']:,}{others}{', finished' if seat['finished'] else ''}"


def seat_warnings(seats: Sequence[Json]) -> list[str]:
    strays = [
        f"{name} did {counted(count, 'document')} of seat {seat['seat']}, which "
        f"{'is' if seat['annotator'] is None else 'belongs to'} {seat['annotator'] or 'not theirs'}. "
        "That work is left out. Label All Tasks causes this: ask them to use their own link."
        for seat in seats
        for name, count in seat["others"].items()
    ]
    return strays + [
        f"Seat {seat['seat']} is left out: {seat['annotator']} left the assigned order {seat['slips']} times, "
        f"where {seat['slips_allowed']} would pass."
        for seat in seats
        if seat["counted"] is False
    ]
