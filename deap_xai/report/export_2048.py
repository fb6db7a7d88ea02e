"""2048 policies as standalone Python."""

from collections.abc import Callable
from typing import Any

import numpy as np

from deap_xai.report.standalone import standalone
from deap_xai.rules.model import MOVE, Action, Atom, Best, Comparison, RuleList, Sum, Term, Test
from deap_xai.rules.printing import condition_text, sum_pieces
from deap_xai.tasks.game2048 import game
from deap_xai.tasks.game2048.task import Game2048


def export_2048(task: Game2048, rules: RuleList) -> str:
    """`act(board)`, and copies of the plain functions that the kernel was built from."""
    used: dict[Callable[..., Any], None] = {}
    skips = task.options.skips

    def call(function: Callable[..., Any], *arguments: str) -> str:
        used[function] = None
        return f"{function.__name__}({', '.join(arguments)})"

    def spell(atom: Atom) -> str:
        moves = [name if name == MOVE else name.upper() for name in atom.arguments]
        if atom.name not in task.state_properties:
            return call(getattr(game, atom.name), "board", *moves)
        function, of_lines, _, rim_only, halved = task.state_properties[atom.name]
        board = call(game.after, "board", *moves) if moves else "board"
        if not of_lines:
            return f"int({call(function, board)})"
        used[function] = None
        total = call(game.over_lines, atom.name, board, *["rim_only=True"] * rim_only)
        return f"({total} // 2)" if halved else total

    def chosen(action: Action) -> str:
        if not isinstance(action, Best):
            return action.upper()
        terms = "\n        ".join(sum_pieces(_whole(action.formula), spell))
        lookahead = [f"four_chance={task.options.four_chance}"] * action.lookahead
        return call(
            game.best, "board", f"lambda board, move: (\n        {terms}\n    )", *lookahead
        )

    lines = ["def act(observation):", "board = np.asarray(observation, dtype=np.int64)"]
    for clauses, action in rules.entries:
        whole = [tuple(map(_in_integers, clause)) for clause in clauses]
        condition = condition_text(whole, spell, "    ")
        if skips and not isinstance(action, Best):
            condition = (
                f"({condition})" if len(clauses) > 1 and "\n" not in condition else condition
            )
            condition = f"{call(game.can_move, 'board', action.upper())} and {condition}"
        lines += [f"if {condition}:", f"    return {chosen(action)}"]
    default = chosen(rules.default)
    if skips and not isinstance(rules.default, Best):
        default = call(game.first_legal, "board", default)
    scaling = f"# Weighted sums are multiplied by {10**game.DECIMALS:,}, to be exact in integers."
    names = {name.upper(): index for index, name in enumerate(game.MOVES)} | {"np": np}
    act = "\n    ".join([*lines, f"return {default}"])
    return f"{standalone(used, names)}\n\n\n{scaling}\n{act}"


def _whole(total: Sum) -> Sum:
    return tuple(Term(float(round(weight * 10**game.DECIMALS)), atom) for weight, atom in total)


def _in_integers(test: Test) -> Test:
    if isinstance(test, Comparison) and any(term.weight % 1 for term in test.left + test.right):
        return test._replace(left=_whole(test.left), right=_whole(test.right))
    return test
