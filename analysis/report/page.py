"""A report's figures as one HTML page that needs no script and no other file."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ato.analysis.report import wording
from ato.analysis.report.charts import chart


def render(report: dict[str, Any]) -> str:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "change": wording.change,
        "counted": wording.counted,
        "duration": wording.duration,
        "p_value": wording.p_value,
        "reliability": wording.reliability,
        "share": "{:.0%}".format,
        "number": "{:,}".format,
        "colour": _colour,
    }
    templates.globals |= {"chart": chart, "curve_verdicts": wording.CURVE_VERDICTS}
    return templates.get_template("page.html").render(report)


def _colour(topic: int) -> str:
    """Steps of the golden angle, at three lightnesses, keep any few topics far apart."""
    return f"hsl({(210 + 137.5 * topic) % 360:.0f} 58% {(50, 66, 38)[topic % 3]}%)"
