"""Whether two policies act alike (Paul et al., 2026, section 3.1.3), whatever their genomes.

On one seed two policies see the same states until they first differ. So one plays, and the other
is only asked what it would have done.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from deap_xai.tasks.policy import Policy

PHASES = {"early": (0.0, 0.1), "middle": (0.45, 0.55), "late": (0.8, 0.9)}
"""The parts of a game whose states are starting points."""
Matches = NDArray[np.bool_]
"""For each step of one game, whether both policies chose the same action."""


def watch(player: Policy, watchers: Sequence[Policy], seed: int) -> list[Matches]:
    """Where each of `watchers` would have played as `player` did in the game of `seed`."""
    trace = player.task.trace(player.program, seed)
    played = _meant(player, trace.actions)
    return [_meant(each, each.task.act(each.program, trace)) == played for each in watchers]


def difference_at(first: Policy, second: Policy, seed: int, step: int) -> dict[str, Any]:
    """A state of the first policy's game, with what each policy does there, as JSON values."""
    trace = first.task.trace(first.program, seed)
    other = second.task.act(second.program, trace)[step]
    actions = [first.task.actions[trace.actions[step]], second.task.actions[other]]
    state = _plain_state(trace.states[step])
    return {"seed": seed, "step": step, "state": state, "actions": actions}


def agreement(games: Sequence[Matches]) -> dict[str, Any]:
    """`move_agreement`, its `phases`, and `state_agreement`, over one or more games."""
    runs = [_runs(matches) for matches in games]
    phases = {
        phase: {figure: fmean(run[phase][figure] for run in runs) for figure in ("moves", "share")}
        for phase in PHASES
    }
    return {
        "move_agreement": fmean(phase["share"] for phase in phases.values()),
        "phases": phases,
        "state_agreement": float(np.concatenate(games).mean()),
    }


def _meant(policy: Policy, actions: Sequence[int]) -> NDArray[np.str_]:
    """What the environment is given: policies may offer other actions, or name them otherwise."""
    task = policy.task
    return np.array([str(task.env_action(each)) for each in range(len(task.actions))])[[*actions]]


def _runs(matches: Matches) -> dict[str, dict[str, float]]:
    """The moves until the first divergence, and their share of the moves that are left."""
    length = len(matches)
    stops = np.append(np.flatnonzero(~matches), length)
    found = {}
    for phase, (begin, end) in PHASES.items():
        starts = np.arange(int(begin * length), max(int(end * length), int(begin * length) + 1))
        moves = stops[np.searchsorted(stops, starts)] - starts
        found[phase] = {"moves": moves.mean(), "share": (moves / (length - starts)).mean()}
    return found


def _plain_state(state: Any) -> Any:
    """An observation as JSON values; None for pixels, which are replayed from the seed."""
    if isinstance(state, Mapping):
        return {str(name): _plain_state(item) for name, item in state.items()}
    if isinstance(state, tuple):
        return list(map(_plain_state, state))
    return np.asarray(state).tolist() if np.size(state) <= 1000 else None
