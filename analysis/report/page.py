"""A report's figures as one HTML page that needs no script and no other file."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ato.analysis.report import data_set, wording
from ato.analysis.report.charts import CHARTS
from ato.analysis.report.findings import overlong
from ato.analysis.report.headline import THESIS_PERCENT
from ato.runtime.json_types import Json

SECTIONS = ("seats", "survey", "queue", "progress")
"""Each section has a template. Those with a finding come first, in its order; these follow, if they have figures."""
FILTERS = (
    wording.accuracy, wording.change, wording.confusions, wording.counted, wording.duration, wording.kept_wrong,
    wording.p_value, wording.part_of, wording.seat_progress, wording.seat_warnings, wording.with_interval,
    data_set.basis, data_set.by_class, data_set.estimates, data_set.standing, overlong,
)  # fmt: skip


def render(report: Json) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {function.__name__: function for function in FILTERS} | {
        "between": lambda saving: wording.between(saving["low"], saving["high"]),
        "share": "{:.0%}".format,
        "number": "{:,}".format,
        "colour": _colour,
    }
    templates.globals |= {"charts": CHARTS, "thesis_percent": THESIS_PERCENT}
    found = {finding["section"]: finding for finding in reversed(report["findings"])}
    sections = [finding["section"] for finding in report["findings"]] + [name for name in SECTIONS if name in report]
    return templates.get_template("page.html").render(report, found=found, sections=dict.fromkeys(sections))


def _colour(topic: int) -> str:
    """Steps of the golden angle, at three lightnesses, keep any few topics far apart."""
    return f"hsl({(210 + 137.5 * topic) % 360:.0f} 58% {(50, 66, 38)[topic % 3]}%)"
