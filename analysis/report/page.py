"""A report's figures as one HTML page that needs no script and no other file."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ato.analysis.report import data_set, wording
from ato.analysis.report.charts import chart
from ato.analysis.report.findings import overlong
from ato.analysis.report.headline import THESIS_PERCENT
from ato.analysis.review import wording as review_wording
from ato.runtime.json_types import Json

SECTIONS = ("seats", "survey", "queue", "progress")
"""Each section has a template. Those with a finding come first, in its order; these follow, if they have figures."""


def render(report: Json) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "between": lambda saving: wording.between(saving["low"], saving["high"]),
        **{name: getattr(data_set, name) for name in ("basis", "by_class", "estimates", "standing")},
        "accuracy": review_wording.accuracy,
        "confusions": review_wording.confusions,
        "kept_wrong": review_wording.kept_wrong,
        "change": wording.change,
        "counted": wording.counted,
        "duration": wording.duration,
        "overlong": overlong,
        "part_of": wording.part_of,
        "p_value": wording.p_value,
        "seat_progress": wording.seat_progress,
        "seat_warnings": wording.seat_warnings,
        "with_interval": wording.with_interval,
        "share": "{:.0%}".format,
        "number": "{:,}".format,
        "colour": _colour,
    }
    templates.globals |= {"chart": chart, "thesis_percent": THESIS_PERCENT}
    found = {finding["section"]: finding for finding in reversed(report["findings"])}
    leading = dict.fromkeys(finding["section"] for finding in report["findings"])
    return templates.get_template("page.html").render(report, found=found, sections=leading | dict.fromkeys(SECTIONS))


def _colour(topic: int) -> str:
    """Steps of the golden angle, at three lightnesses, keep any few topics far apart."""
    return f"hsl({(210 + 137.5 * topic) % 360:.0f} 58% {(50, 66, 38)[topic % 3]}%)"
