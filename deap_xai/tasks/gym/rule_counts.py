"""What a rule list did in an episode, from the truth of each clause at each step."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from deap_xai.core.episodes import Trace
from deap_xai.rules.model import RuleList

Truths = tuple[bool, ...]


def rule_reasons(rules: RuleList, steps: Sequence[Truths]) -> dict[str, list[int]]:
    """`Trace.reasons` for a rule list."""
    places = _places(rules)
    reasons = [places[(*truths, True).index(True)] for truths in steps]
    return {"entry": [entry for entry, _ in reasons], "clause": [clause for _, clause in reasons]}


def rule_counts(
    rules: RuleList, steps: Sequence[Truths], trace: Trace, actions: Sequence[str]
) -> dict[str, list[Any]]:
    """The counters that `RuleTask` describes."""
    places = _places(rules)
    entries = [0] * (len(rules.entries) + 1)
    moves, rewards = [0] * (len(places) - 1), [0.0] * (len(places) - 1)
    situations = list(zip(steps, trace.actions, strict=True))
    earned: dict[tuple[Truths, int], float] = defaultdict(float)
    for situation, reward in zip(situations, trace.rewards, strict=True):
        earned[situation] += reward
    for (truths, action), count in Counter(situations).items():
        decided = places[(*truths, True).index(True)][0]
        entries[decided] += count
        for clause, holds in enumerate(truths):
            entry = places[clause][0]
            if holds and (entry == decided or rules.entries[entry].action == actions[action]):
                moves[clause] += count
                rewards[clause] += earned[truths, action]
    return {"entries": entries, "clause_moves": moves, "clause_rewards": rewards}


def _places(rules: RuleList) -> list[tuple[int, int]]:
    """Each clause's entry and place in it, then the default's."""
    clauses = [(e, c) for e, entry in enumerate(rules.entries) for c in range(len(entry.clauses))]
    return [*clauses, (len(rules.entries), -1)]
