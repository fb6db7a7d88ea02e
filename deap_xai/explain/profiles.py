"""What comparing needs to know of a policy, and the distances between two such profiles."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple

from deap_xai.core.episodes import Episodes
from deap_xai.core.errors import UserError
from deap_xai.core.playing import Map, play_many
from deap_xai.explain.common_subgraph import common_subgraph
from deap_xai.explain.edit_distance import nted, ted
from deap_xai.explain.normal_forms import NormalForm, normal_form, turned
from deap_xai.explain.semantic import literal_distance, literal_shares, semantic_metrics
from deap_xai.explain.trees import Tree, tree_of
from deap_xai.rules.model import RuleList
from deap_xai.tasks.policy import Policy

log = logging.getLogger("deap_xai")


class Profile(NamedTuple):
    policy: Policy
    episodes: Episodes
    """Played by the policy as it is written. All that follows is of its normal form."""
    normal: NormalForm
    tree: Tree
    metrics: dict[str, float]
    literals: dict[tuple[str, str], float] | None

    @classmethod
    def of(
        cls, policy: Policy, seeds: Sequence[int], *, normalise: bool = True, map_: Map = map
    ) -> "Profile":
        task, program = policy.task, policy.program
        tree_of(program)  # Refuses a policy that is too large before any game is played.
        (episodes,) = (played,) = play_many(task, [(program, seeds)], map_, counters=True)
        normal = NormalForm(program, {action: action for action in task.actions})
        if normalise:
            normal = normal_form(task, program, seeds)
        if normal.program != program:
            (played,) = play_many(task, [(normal.program, seeds)], map_, counters=True)
        program = normal.program
        literals = literal_shares(program, played) if isinstance(program, RuleList) else None
        metrics = semantic_metrics(program, played)
        return cls(policy, episodes, normal, tree_of(program), metrics, literals)

    @property
    def scores(self) -> list[float]:
        return self.episodes.measures[self.policy.task.score]

    def turn_towards(self, other: "Profile") -> dict[str, str]:
        """The renaming of this policy's actions that brings it into `other`'s orientation."""
        if not (self._has_orientation() and other._has_orientation()):
            return {action: action for action in self.policy.task.actions}
        back = {normal: action for action, normal in other.normal.renaming.items()}
        return {action: back.get(name, name) for action, name in self.normal.renaming.items()}

    def _has_orientation(self) -> bool:
        """False if no rotation changes the policy, as with a `best` that names no direction."""
        policy = self.policy
        return any(
            turned(policy, turn).program != policy.program for turn in policy.task.symmetries
        )


def require_one_task(policies: Sequence[Policy]) -> None:
    names = list(dict.fromkeys(policy.task.name for policy in policies))
    if len(names) > 1:
        raise UserError(f"only policies for one task can be compared, not {' and '.join(names)}")


Distance = Callable[[Profile, Profile], float | None]
"""None where it does not apply to the genomes."""


def _gap(metric: str) -> Distance:
    def gap(first: Profile, second: Profile) -> float | None:
        if metric in first.metrics and metric in second.metrics:
            return abs(first.metrics[metric] - second.metrics[metric])
        return None

    return gap


def _literals(first: Profile, second: Profile) -> float | None:
    if first.literals is None or second.literals is None:
        return None
    return literal_distance(first.literals, second.literals)


def _common_subgraph(first: Profile, second: Profile) -> float:
    found = common_subgraph(first.tree, second.tree)
    if not found.exact:
        sizes = first.policy.size, second.policy.size
        log.warning("For a pair of sizes %d and %d, mcs_distance is only an upper bound", *sizes)
    return found.distance


DISTANCES: dict[str, Distance] = {
    "ted": lambda first, second: ted(first.tree, second.tree),
    "nted": lambda first, second: nted(first.tree, second.tree),
    "unit_ted": lambda first, second: ted(first.tree, second.tree, "unit"),
    "unit_nted": lambda first, second: nted(first.tree, second.tree, "unit"),
    "mcs_distance": _common_subgraph,
    "move_entropy_distance": _gap("move_entropy"),
    "first_action_agreement_distance": _gap("first_action_agreement"),
    "weighted_first_action_agreement_distance": _gap("weighted_first_action_agreement"),
    "literal_distance": _literals,
}
