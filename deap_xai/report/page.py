"""The shell of every page: templates that escape what they are given, and inline plots."""

import io
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from deap_xai.core.highlight import highlighted, highlighted_block

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PLOT_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "deap_xai",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#aab1bb",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceef2",
    "legend.frameon": False,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), "#4a5361"),
}


def render(template: str, **context: Any) -> str:
    """Fill a file of `templates/`. A page extends base.html."""
    return _templates().get_template(template).render(context)


def inline_plot(draw: Callable[["Axes"], Any], size: tuple[float, float] = (4.8, 2.9)) -> Markup:
    """What `draw` puts on fresh axes, as an SVG element. `size` is in inches."""
    from matplotlib import rc_context  # Slow to import, and some pages have no plot.
    from matplotlib.figure import Figure

    text = io.StringIO()
    with rc_context(_PLOT_STYLE):
        figure = Figure(figsize=size, layout="tight")
        draw(figure.add_subplot())
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=unsigned, transparent=True)
    return Markup(text.getvalue()[text.getvalue().index("<svg") :])


def number(value: float | None) -> str:
    """About four digits, with a true minus sign."""
    if value is None:
        return "–"
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e7 else f"{value + 0.0:.4g}"
    return text.replace("-", "−").replace("nan", "NaN")


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.{int(seconds < 10)}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _percent(share: float | None) -> str:
    if share is None:
        return "–"
    return "<0.1%" if 0 < share < 0.001 else f"{100 * share:.1f}".removesuffix(".0") + "%"


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("deap_xai.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "percent": _percent, "duration": _duration}
    templates.filters["code"] = lambda text: Markup(highlighted(text))
    templates.filters["code_block"] = lambda text: Markup(highlighted_block(text))
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates
