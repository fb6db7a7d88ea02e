"""Policy text as coloured HTML. It needs no style sheet, so notebooks and pages can share it."""

import re
from html import escape

_COLOURS = {"comment": "#6e7887", "text": "#17794a", "keyword": "#a626a4"}
_COLOURS |= {"call": "#1f5fa8", "number": "#b35309"}
_TOKENS = re.compile(
    r"""(?P<comment>\#.*)
    | (?P<text>"[^"\n]*" | '[^'\n]*')
    | \b(?P<keyword>if|elif|else|and|or|not|True|False|None)\b
    | (?P<number>\d+\.?\d*(?:e[-+]?\d+)?)
    | (?P<call>\w+(?=\())
    | \w+ | [^\s]""",
    re.VERBOSE,
)
_BLOCK = "padding:10px 14px;border-radius:6px;background:#f7f8fa;color:#1b2330;white-space:pre-wrap"


def highlighted(text: str) -> str:
    """`text`, escaped, with a span around each token that has a colour."""

    def token(match: re.Match[str]) -> str:
        colour = _COLOURS.get(match.lastgroup or "")
        plain = escape(match[0])
        return f'<span style="color:{colour}">{plain}</span>' if colour else plain

    return _TOKENS.sub(token, text)


def highlighted_block(text: str) -> str:
    return f'<pre style="{_BLOCK}">{highlighted(text.strip())}</pre>'
