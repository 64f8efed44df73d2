"""Render the HTML templates of reports and marking, with automatic escaping."""

from functools import cache, lru_cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from kernellab.teach.reports.markup import render_markdown
from kernellab.underlining import format_fault_as_html


def format_points(value: float) -> str:
    return f"{round(value, 2):g}"


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(f"kernellab.teach.{name}") for name in ("reports", "marking")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["points"] = format_points
    environment.filters["markdown"] = lru_cache(maxsize=1024)(render_markdown)
    environment.filters["underlined"] = lambda fault: Markup(format_fault_as_html(fault))
    return environment


def render_template(template: str, **values: Any) -> str:
    return _get_environment().get_template(template).render(**values)
