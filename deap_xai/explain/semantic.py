"""What a policy did, from the counters of its episodes (Paul et al., 2026, section 3.1.2).

Each `@measure` can be logged, or ranked on, by its name.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain
from math import log2
from typing import Any, NamedTuple

from deap_xai.core.episodes import Episodes
from deap_xai.core.errors import UserError
from deap_xai.core.individual import Individual
from deap_xai.core.measures import measure, needs_counters
from deap_xai.rules.model import MOVE, Action, Best, Entry, Flag, RuleList, Test
from deap_xai.rules.operators import favoured_path
from deap_xai.rules.printing import sum_text, test_text
from deap_xai.rules.sites import part


def totals(episodes: Episodes, counter: str) -> list[Any]:
    """A counter, summed over the episodes."""
    if not episodes.counters:
        raise UserError(
            "these episodes were played without counters; name the metric in the setting "
            "`metrics`, or pass counters=True to the Evaluator"
        )
    return list(map(sum, zip(*episodes.counters[counter], strict=True)))


def shares(episodes: Episodes, counter: str) -> list[float]:
    """A counter as shares of all the moves."""
    counts, moves = totals(episodes, counter), _moves(episodes)
    return [count / moves for count in counts]


def entropy(chances: Iterable[float]) -> float:
    """Shannon's entropy, in bits."""
    return 0.0 - sum([chance * log2(chance) for chance in chances if chance])


@measure
@needs_counters
def move_entropy(individual: Individual, episodes: Episodes) -> float:
    """The entropy of the actions played, in bits."""
    return entropy(shares(episodes, "actions"))


@measure
@needs_counters
def first_action_agreement(rules: RuleList, episodes: Episodes) -> float:
    """The number of active literals that ask first about the action that they lead to."""
    return len(_agreeing_moves(rules, episodes))


@measure
@needs_counters
def weighted_first_action_agreement(rules: RuleList, episodes: Episodes) -> float:
    """Those literals' summed shares of the moves; a negated literal's is subtracted."""
    return sum(_agreeing_moves(rules, episodes)) / _moves(episodes)


@measure
@needs_counters
def active_literals(rules: RuleList, episodes: Episodes) -> float:
    """The number of literals that contributed to at least one move."""
    return sum(each.proportion_calls > 0 for each in literals(rules, episodes))


@measure
@needs_counters
def idle_entries(rules: RuleList, episodes: Episodes) -> float:
    """The number of entries that never decided."""
    _require_rules(rules)
    return totals(episodes, "entries")[:-1].count(0)


def semantic_metrics(program: Individual, episodes: Episodes) -> dict[str, float]:
    """The paper's metrics that apply to `program`, by name."""
    metrics: list[Any] = [move_entropy]
    if isinstance(program, RuleList):
        metrics += [first_action_agreement, weighted_first_action_agreement]
    return {metric.__name__: metric(program, episodes) for metric in metrics}


class Literal(NamedTuple):
    """A test or a formula, with the paper's four figures. None: it cannot be computed."""

    entry: int
    """Counted from 0; the default comes last."""
    clause: int | None
    """None for a formula."""
    literal: str
    action: str
    agreement: int
    calls_per_game: float
    mean_score_delta: float | None
    proportion_calls: float
    proportion_score: float | None


def literals(rules: RuleList, episodes: Episodes) -> list[Literal]:
    """How much each literal contributed, in reading order."""
    _require_rules(rules)
    score, all_moves = sum(episodes.measures["return"]), _moves(episodes)

    def figures(moves: int, reward: float | None) -> tuple[Any, ...]:
        delta = reward / moves if moves and reward is not None else None
        earned = reward / score + 0.0 if score and reward is not None else None
        return moves / len(episodes.seeds), delta, moves / all_moves, earned

    found = []
    counted = zip(totals(episodes, "clause_moves"), totals(episodes, "clause_rewards"), strict=True)
    decided = totals(episodes, "entries")
    for e, action in enumerate(rules.actions):
        played = action if isinstance(action, str) else "best"
        for c, clause in enumerate(rules.entries[e].clauses if e < len(rules.entries) else ()):
            row = figures(*next(counted))
            found += [
                Literal(e, c, test_text(test), played, agreement(test, action), *row)
                for test in clause
            ]
        if isinstance(action, Best):
            row = figures(decided[e], score if decided[e] == all_moves else None)
            text = sum_text(action.formula)
            found.append(Literal(e, None, text, played, agreement(action, action), *row))
    return found


def agreement(literal: Test | Best, action: Action) -> int:
    """1 if `literal` asks first about `action`, -1 if it does so negated, else 0."""
    if isinstance(literal, Best):
        return int(any(term.atom and MOVE in term.atom.arguments for term in literal.formula))
    path = favoured_path(literal)
    if path is None or part(literal, path) != action:
        return 0
    if isinstance(literal, Flag):
        return -1 if literal.negated else 1
    return -1 if literal.operator == ("==" if literal.negated else "!=") else 1


def literal_shares(rules: RuleList, episodes: Episodes) -> dict[tuple[str, str], float]:
    """The proportion of calls of each (action, literal)."""
    found: dict[tuple[str, str], float] = {}
    for each in literals(rules, episodes):
        key = each.action, each.literal
        found[key] = found.get(key, 0.0) + each.proportion_calls
    return found


def literal_distance(first: Mapping[Any, float], second: Mapping[Any, float]) -> float:
    """The weighted Jaccard distance between two `literal_shares`, from 0 to 1."""
    pairs = [(first.get(key, 0.0), second.get(key, 0.0)) for key in sorted({*first, *second})]
    union = sum(map(max, pairs))
    return 1 - sum(map(min, pairs)) / union if union else 0.0


def _agreeing_moves(rules: RuleList, episodes: Episodes) -> list[int]:
    """The moves that each active, agreeing literal contributed to; negative if it is negated."""
    _require_rules(rules)
    counts = totals(episodes, "clause_moves")
    found = [
        sign * moves
        for signs, moves in zip(chain(*map(_signs, rules.entries)), counts, strict=True)
        if moves
        for sign in signs
    ]
    if Best in map(type, rules.actions):
        found += [moves for best, moves in _formulas(rules, episodes) if agreement(best, best)]
    return found


@lru_cache(maxsize=4096)
def _signs(entry: Entry) -> list[list[int]]:
    """For each clause, its literals' agreements other than 0. Relatives share most entries."""
    return [
        [sign for test in clause if (sign := agreement(test, entry.action))]
        for clause in entry.clauses
    ]


def _formulas(rules: RuleList, episodes: Episodes) -> list[tuple[Best, int]]:
    """Each formula that decided a move, and how many."""
    return [
        (action, moves)
        for index, action in enumerate(rules.actions)
        if isinstance(action, Best) and (moves := totals(episodes, "entries")[index])
    ]


def _moves(episodes: Episodes) -> float:
    return sum(episodes.measures["steps"]) or 1


def _require_rules(program: Individual) -> None:
    if not isinstance(program, RuleList):
        raise UserError("metrics of literals and entries are for rule lists, not graphs")
