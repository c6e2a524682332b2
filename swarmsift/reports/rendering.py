"""Fills a report's template."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from swarmsift.errors import counted

from .wording import figure, interval_text, metric_label, plain_figure

_templates = Environment(
    loader=PackageLoader("swarmsift.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["style"] = Markup((Path(__file__).parent / "static/style.css").read_text("utf-8"))
_templates.filters.update(
    counted=counted, figure=figure, interval=interval_text, metric_label=metric_label, plain_figure=plain_figure
)


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(values)
