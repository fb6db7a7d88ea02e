"""Plays graphs for a search without paying twice for the emulator or for a node."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import count, repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from deap_xai.mage.graph import Graph
from deap_xai.mage.memory import NodeMemory
from deap_xai.mage.run import step_function
from deap_xai.tasks.atari.console import Console, Crop, Move, State

Frame: TypeAlias = tuple[int, np.ndarray, bytes]
"""An id that no other picture ever gets, the cropped image, and the bytes under it."""
Decide: TypeAlias = Callable[..., tuple[int, Any]]
"""From the id of each input, and then each input, to an action and what was watched."""
Transition: TypeAlias = tuple[State, Frame, int, bool]

_TRANSITION_BYTES = 330
_FRAME_BYTES = 420
"""What Python spends on a table's entry, beside the state or the pixels."""
_STEPS_BETWEEN_TRIMS = 128


class Played(NamedTuple):
    """One episode. `watched` holds the values of the watched nodes at each decision."""

    first_frame: int
    actions: list[int]
    rewards: list[Any]
    watched: list[tuple[float, ...]]


class Transitions:
    """The emulator's answers, in two generations: when the young one is full, the old one goes.

    An answer that is asked for again moves to the young generation, so paths in use survive.
    """

    def __init__(self, game: str, crop: Crop, capacity: float) -> None:
        self.console = Console(game, crop)
        self.capacity = capacity
        self.shape = (crop[1] - crop[0], crop[3] - crop[2])
        self.young: dict[tuple[State, Move], Transition] = {}
        self.emulated = 0
        """How many steps reached the emulator."""
        self._old: dict[tuple[State, Move], Transition] = {}
        self._frames: dict[bytes, Frame] = {}
        self._old_frames: dict[bytes, Frame] = {}
        self._young_size = self._old_size = 0
        self._ids = count(2)  # -1, 0 and 1 are the ids of those numbers.
        self._starts: dict[int, tuple[State, bytes]] = {}

    @property
    def size(self) -> int:
        """An estimate of the bytes held."""
        return self._young_size + self._old_size

    def start(self, wait: int) -> tuple[State, Frame]:
        if wait not in self._starts:
            self._starts[wait] = self.console.start(wait)
        state, pixels = self._starts[wait]
        return state, self._frame(pixels)

    def step(self, state: State, move: Move) -> Transition:
        if known := self.young.get((state, move)):
            return known
        if known := self._old.pop((state, move), None):
            following, (_, _, pixels), reward, over = known
        else:
            following, pixels, reward, over = self.console.step(state, move)
            self.emulated += 1
        transition = self.young[state, move] = following, self._frame(pixels), reward, over
        self._young_size += len(following) + _TRANSITION_BYTES
        if self._young_size > self.capacity / 2:
            self._old, self._old_frames, self._old_size = self.young, self._frames, self._young_size
            self.young, self._frames, self._young_size = {}, {}, 0
            if self._old_size > self.capacity:
                self._old, self._old_frames, self._old_size = {}, {}, 0
        return transition

    def _frame(self, pixels: bytes) -> Frame:
        if frame := self._frames.get(pixels):
            return frame
        frame = self._old_frames.get(pixels)
        if frame is None:
            frame = next(self._ids), np.ndarray(self.shape, np.uint8, pixels), pixels
        self._frames[frame[2]] = frame
        self._young_size += len(pixels) + _FRAME_BYTES
        return frame


class Engine:
    """One game's two caches, which share `capacity` bytes. With 0 it remembers nothing."""

    def __init__(self, game: str, crop: Crop, capacity: float) -> None:
        self.transitions = Transitions(game, crop, 0.5 * capacity)
        self.nodes = NodeMemory(0.5 * capacity)
        self.remembers = capacity > 0

    def play(
        self,
        decide: Decide,
        seed: int,
        *,
        extras: Sequence[tuple[tuple[Any, ...], tuple[Any, ...]]],
        env_actions: tuple[int, ...],
        sticky: float,
        max_frames: int,
    ) -> Played:
        """One episode. For each action of the environment, `extras` holds the ids and the values
        of the inputs that follow the frames, when that action was the last.
        """
        step, trim, moves = self.transitions.step, self.nodes.trim, _moves(env_actions)
        console = self.transitions.console
        wait = console.wait(seed)
        state, (id1, frame1, _) = self.transitions.start(wait)
        state, (id4, frame4, _), _, _ = step(state, (0, 0, 0, 0))
        id2, id3, frame2, frame3 = id1, id1, frame1, frame1
        more_ids, more = extras[0]
        first_frame, held = console.reset_frames + wait + 4, 0
        _, actions, rewards, watched = played = Played(first_frame, [], [], [])
        # As on the stock stack, a cap that has already passed leaves one decision and no frame.
        remaining = range(max_frames - first_frame, 0, -4) or [0]
        for left, lag in zip(remaining, _lags(seed, sticky, len(remaining)), strict=False):
            action, values = decide(
                id1, id2, id3, id4, *more_ids, frame1, frame2, frame3, frame4, *more
            )
            more_ids, more = extras[env_actions[action]]
            move = moves[held][action][lag]
            held = move[3]
            id1, id2, id3 = id2, id3, id4
            frame1, frame2, frame3 = frame2, frame3, frame4
            state, (id4, frame4, _), reward, over = step(state, move[:left] if left < 4 else move)
            actions.append(action)
            rewards.append(reward)
            watched.append(values)
            if over:
                break
            if not len(actions) % _STEPS_BETWEEN_TRIMS:
                trim()
        trim()
        return played

    def decider(self, graph: Graph, watch: Sequence[str]) -> Decide:
        if self.remembers:
            return self.nodes.step_function(graph, watch)
        step, inputs = step_function(graph, watch), len(graph.schema.inputs)
        return lambda *ids_and_inputs: step(*ids_and_inputs[inputs:])


@lru_cache(maxsize=1)
def shared_engine(game: str, crop: Crop, capacity: float) -> Engine:
    """This process's engine. There is only one, so that the cap holds whatever it plays."""
    return Engine(game, crop, capacity)


def _lags(seed: int, sticky: float, steps: int) -> Any:
    """For each step, how many of its four frames still get the action held before it.

    ALE's own sticky actions do not survive a restore. These follow the same law, with other draws.
    """
    if not sticky:
        return repeat(0)
    return np.minimum(np.random.default_rng(seed).geometric(1 - sticky, steps) - 1, 4).tolist()


@cache
def _moves(env_actions: tuple[int, ...]) -> list[list[list[Move]]]:
    """The move for each held action of the environment, chosen output and lag."""
    return [
        [[(held,) * lag + (action,) * (4 - lag) for lag in range(5)] for action in env_actions]
        for held in range(max(env_actions) + 1)
    ]
