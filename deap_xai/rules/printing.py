"""Rule lists as text. Tasks spell atoms their own way to get executable Python."""

from collections.abc import Callable, Sequence

from deap_xai.rules.model import Action, Atom, Best, Clause, Flag, RuleList, Sum, Test

_WIDTH = 100
Spelling = Callable[[Atom], str]


def atom_text(atom: Atom) -> str:
    return f"{atom.name}({', '.join(atom.arguments)})" if atom.arguments else atom.name


def number_text(number: float) -> str:
    """The shortest text that reads back as `number`."""
    return repr(number).removesuffix(".0")


def sum_pieces(total: Sum, spell: Spelling = atom_text) -> list[str]:
    """Each term with the sign that joins it to the one before."""
    pieces: list[str] = []
    for weight, atom in total:
        text = number_text(abs(weight))
        if atom:
            text = spell(atom) if abs(weight) == 1 else f"{text} * {spell(atom)}"
        plus, minus = ("+ ", "- ") if pieces else ("", "-")
        pieces.append((minus if weight < 0 else plus) + text)
    return pieces


def sum_text(total: Sum, spell: Spelling = atom_text) -> str:
    return " ".join(sum_pieces(total, spell))


def test_text(test: Test, spell: Spelling = atom_text) -> str:
    if isinstance(test, Flag):
        text = spell(test.atom)
    else:
        text = f"{sum_text(test.left, spell)} {test.operator} {sum_text(test.right, spell)}"
    return f"not {text}" if test.negated else text


def clause_text(clause: Clause, spell: Spelling = atom_text) -> str:
    return " and ".join(test_text(test, spell) for test in clause)


def condition_text(clauses: Sequence[Clause], spell: Spelling = atom_text, indent: str = "") -> str:
    """The condition on one line if it fits, else in brackets with a clause a line."""
    texts = [clause_text(clause, spell) for clause in clauses]
    if len(indent + "elif :" + " or ".join(texts)) <= _WIDTH:
        return " or ".join(texts)
    inner = f"\n{indent}    "
    texts = [
        text if len(inner + "or " + text) <= _WIDTH else text.replace(" and ", f"{inner}    and ")
        for text in texts
    ]
    return f"({inner}{f'{inner}or '.join(texts)}\n{indent})"


def action_text(action: Action, indent: str = "") -> str:
    if not isinstance(action, Best):
        return action
    pieces = sum_pieces(action.formula)
    lookahead = [f"lookahead={action.lookahead}"] if action.lookahead else []
    text = f"best({', '.join([' '.join(pieces), *lookahead])})"
    if len(f"{indent}action = {text}") <= _WIDTH:
        return text
    inner = f"\n{indent}    "
    return f"best({inner}{f',{inner}'.join([inner.join(pieces), *lookahead])},\n{indent})"


def rules_text(rules: RuleList) -> str:
    if not rules.entries:
        return f"action = {action_text(rules.default)}"
    lines = []
    for index, entry in enumerate(rules.entries):
        lines.append(f"{'elif' if index else 'if'} {condition_text(entry.clauses)}:")
        lines.append(f"    action = {action_text(entry.action, '    ')}")
    return "\n".join([*lines, "else:", f"    action = {action_text(rules.default, '    ')}"])
