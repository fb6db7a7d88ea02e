"""Write docs/functions.md from the functions themselves: python scripts/function_table.py"""

import inspect
from pathlib import Path

from deap_xai.mage.library import Function, registered

PAGE = Path(__file__).parents[1] / "docs" / "functions.md"
INTRODUCTION = """\
# Graph functions

<!-- Written by scripts/function_table.py. Edit the docstrings, then run it. -->

These are the functions that a [graph](graphs.md) can call: those of Tables 2 to 4 of
De La Torre et al. (2025), under readable names, and ours about things, which have no entry under
"In the paper". Arguments in brackets are optional.

| Convention | |
|---|---|
| Images | 8-bit. Level v is the grey x = v / 255. Each result is clamped to 0..1 and rounded. |
| Points | (row, column), from 1 at the top left. In a tie the leftmost wins, then the top one. |
| Things | Touching pixels that differ from `background` by over 12 levels. |
| Places | A thing's centre, weighted by contrast. If it is not there, numbers read from it are 0. |
| Numbers | The paper's functions clamp results to ±1000. NaN passes through, and wins `argmax`. |
| `size` | A diamond of an odd width from 3 to 13. Without a size, a 3 by 3 square. |
| `border` | Below 0 the image wraps around, above 0 it is mirrored, and at 0 its edge repeats. |
| Bands | Bounds are rounded and kept inside the image. A band with no width changes nothing. |
| Windows | A window that starts at row or column 0 gives the point (0, 0). |
| Regions | Region k gets level k, numbered column by column. More than 255 give a white image. |
| NaN | As a size, a bound, a window or a percentage it gives a white image. |

Where the paper's tables and its authors' Julia library disagree, we follow the library, as the
published policies need: `distance` is not squared, and `is_false` includes 0.5. Where the library
does not do what a name says, we follow the name: `multiply_images` works pixel by pixel,
`exp_image` and `log_image` are tone curves, the grey masks are indicators, relative bounds are
fractions, and `black_share` counts black pixels.
"""


def form(function: Function) -> str:
    """`erode(image[, size])`"""
    parameters = inspect.signature(function.plain).parameters.values()
    required = [each.name for each in parameters if each.default is each.empty]
    optional = [each.name for each in parameters if each.default is not each.empty]
    brackets = "".join(f"[, {name}" for name in optional) + "]" * len(optional)
    return f"{function.name}({', '.join(required)}{brackets})"


def row(function: Function) -> str:
    longest = [types for types in function.signatures if len(types) == len(function.signatures[0])]
    takes = ", ".join(" or ".join(dict.fromkeys(choices)) for choices in zip(*longest, strict=True))
    paper = f"`{function.paper_name}`" if function.paper_name else ""
    return f"| `{form(function)}` | {takes} | {paper} | {function.meaning} |"


def page() -> str:
    shipped = [function for function in registered().values() if function.shipped]
    shipped.sort(key=lambda each: (each.plain.__module__, each.plain.__code__.co_firstlineno))
    parts = [INTRODUCTION]
    titles = {"image": "an image", "scalar": "a number", "point": "a point", "thing": "a place"}
    for kind, title in titles.items():
        rows = "\n".join(row(function) for function in shipped if function.result == kind)
        head = "| Function | Takes | In the paper | Meaning |\n|---|---|---|---|"
        parts.append(f"## Functions that give {title}\n\n{head}\n{rows}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
