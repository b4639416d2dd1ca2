"""Fills the HTML in `templates/`."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from neurofuse.report.wording import (
    fixed,
    metric_title,
    p_value,
    percent,
    signed,
    significant,
    span,
    tight_span,
)

_FILTERS = fixed, metric_title, p_value, percent, signed, significant, span, tight_span


def render(template: str, **context: object) -> str:
    environment = Environment(
        loader=PackageLoader("neurofuse.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {function.__name__: function for function in _FILTERS}
    return environment.get_template(template).render(context)
