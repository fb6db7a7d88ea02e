"""An Atari game as a task."""

import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import gymnasium
import numpy as np
import psutil
from pydantic import Field, field_validator

from deap_xai.core.episodes import Episodes, Trace
from deap_xai.core.errors import UserError, unknown
from deap_xai.core.model import Model
from deap_xai.core.source import Source
from deap_xai.mage import Graph, Image, Schema, parse_graph, step_function
from deap_xai.mage.entropy import entropies, readings
from deap_xai.mage.joystick import AXES, pushes
from deap_xai.mage.schema import GraphTask
from deap_xai.tasks.atari.background import background_image
from deap_xai.tasks.atari.console import Crop
from deap_xai.tasks.atari.engine import Decide, Engine, Played, shared_engine
from deap_xai.tasks.atari.games import BOARD_GAMES, find_game, games
from deap_xai.tasks.atari.protocol import SIDE, action_names, atari_env

FRAMES = ("frame1", "frame2", "frame3", "frame4")
"""A graph's inputs, oldest first."""
LAST_PUSH = tuple(f"last_{axis}" for axis in AXES)
"""With a background, it and the last action's push on each axis follow the frames."""
DEFAULT_CACHE_MB = 2048

# As in De La Torre et al. (2025), except for Bowling's crop, which is the one its policy needs.
_PAPER_GAMES: dict[str, dict[str, Any]] = {
    "pong": {"crop": (14, 77, 0, 84), "actions": ("noop", "rightfire", "leftfire")},
    "freeway": {"crop": (10, 74, 5, 84), "actions": ("noop", "up", "down")},
    "bowling": {"crop": (42, 69, 0, 84), "actions": ("noop", "fire", "up", "down")},
}
_EMULATOR = threading.Lock()
"""Threads would share an emulator, so they take turns."""


class AtariOptions(Model):
    sticky: float = Field(0.25, ge=0, lt=1)
    """The chance that an emulator frame repeats the action before it."""
    max_frames: int = Field(108_000, ge=40, le=1_000_000)
    """An episode's length in emulator frames, of which a decision takes four."""
    crop: Crop = (0, SIDE, 0, SIDE)
    """Graphs see `frame[top:bottom, left:right]`."""
    actions: tuple[str, ...] = Field(min_length=2)
    """The actions that graphs choose from, in the order that breaks ties."""
    background: tuple[str, ...] | None = Field(
        None, min_length=1, max_length=SIDE, exclude_if=lambda lines: lines is None
    )
    """The screen without its things, as lines such as `rows 3-7: 87x80 236x4`."""

    @field_validator("background")
    @classmethod
    def _is_a_picture(cls, lines: tuple[str, ...] | None) -> tuple[str, ...] | None:
        background_image(lines or ())
        return lines

    @field_validator("crop")
    @classmethod
    def _inside_the_frame(cls, crop: Crop) -> Crop:
        top, bottom, left, right = crop
        if not (0 <= top < bottom <= SIDE and 0 <= left < right <= SIDE):
            raise ValueError(f"give [top, bottom, left, right], in rising pairs from 0 to {SIDE}")
        return crop


class Observation(np.ndarray):
    """A stack of frames that knows which of the environment's actions came before it."""

    previous_action: int

    def __array_finalize__(self, source: Any) -> None:
        self.previous_action = getattr(source, "previous_action", 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return _observation, (np.asarray(self), self.previous_action)


def _observation(frames: Any, previous_action: int) -> Observation:
    observation = np.asarray(frames).view(Observation)
    observation.previous_action = previous_action
    return observation


class Atari(GraphTask):
    """A game of ale-py, played from its last four frames on the stock Gymnasium stack."""

    options: AtariOptions
    kinds = ("mage",)
    held_out_episodes = 30
    seeds_per_job = 1

    def __init__(self, name: str, **options: Any) -> None:
        game = find_game(name)
        if game is None:
            raise UserError(unknown("Atari game", name, games()))
        offered = action_names(game)
        defaults = _PAPER_GAMES.get(game, {"actions": offered})
        self.name = game
        self.options = AtariOptions.checked(defaults | options, "option")
        self.actions = self.options.actions
        for action in self.actions:
            if action not in offered:
                raise UserError(unknown(f"{game} action", action, offered))
        self.env_actions = tuple(map(offered.index, self.actions))
        inputs: dict[str, Any] = dict.fromkeys(FRAMES, Image)
        if self.options.background:
            self.fixed_inputs = ("background",)
            inputs |= {"background": Image} | dict.fromkeys(LAST_PUSH, float)
        self.schema = Schema(inputs, self.actions)

    def read(self, source: Source) -> Graph:
        return parse_graph(source, self.schema)

    def inputs(self, observation: np.ndarray) -> Any:
        """A graph's inputs: the cropped frames of a (4, 84, 84) observation, and any others."""
        frames = self._cropped(observation)
        _, others = self._extras[getattr(observation, "previous_action", 0)]
        return [*frames, *others] if others else frames

    def after(self, observation: Any, previous_action: Any) -> Any:
        if previous_action not in range(len(self._extras)):
            raise UserError(f"{self.name} has no action {previous_action!r:.40}")
        return _observation(observation, int(previous_action))

    def play(self, program: Graph, seeds: Sequence[int], *, counters: bool = False) -> Episodes:
        self._check(program)
        watch = readings(program) if counters else []
        episodes = Episodes(list(seeds), {"return": [], "steps": []}, [], {})
        for seed in seeds:
            with _EMULATOR:
                first_frame, actions, rewards, watched = self._episode(program, seed, watch)
            total, history = float(sum(rewards)), bytes(actions)
            episodes.measures["return"].append(total)
            episodes.measures["steps"].append(len(actions))
            episodes.fingerprints.append(zlib.crc32(f"{first_frame} {total}".encode() + history))
            if counters:
                counts = [history.count(action) for action in range(len(self.actions))]
                episodes.counters.setdefault("actions", []).append(counts)
                episodes.counters.setdefault("reading_entropies", []).append(entropies(watched))
        return episodes

    def trace(self, program: Graph, seed: int) -> Trace:
        self._check(program)
        with _EMULATOR:
            steps = list(self._stock_steps(program, seed, []))
        _, states, actions, rewards, _ = map(list, zip(*steps, strict=True))
        return Trace(seed, states, actions, rewards)

    def act(self, program: Graph, trace: Trace) -> list[int]:
        self._check(program)
        remembers = self.options.background and program.reads.intersection(LAST_PUSH)
        if remembers and not all(isinstance(state, Observation) for state in trace.states):
            raise UserError(
                "this policy reads its last action: call act(observation, previous_action), "
                "with 0 at the start; elsewhere pass task.after(observation, previous_action)"
            )
        step = step_function(program)
        return [step(*self.inputs(state)) for state in trace.states]

    def make_env(self, render_mode: str | None = None) -> gymnasium.Env[Any, Any]:
        return atari_env(self.name, self.options.sticky, self.options.max_frames, render_mode)

    def env_action(self, action: int) -> int:
        return self.env_actions[action]

    def for_search(self, cache_mb: float | None = None) -> "Atari":
        return self if self.name in BOARD_GAMES else SearchedAtari(self, cache_mb)

    def caveat(self) -> str | None:
        if self.options.sticky:
            return None
        return (
            "Without sticky actions there are only 30 different games, "
            "so this score says little about how the policy generalises."
        )

    def _episode(self, graph: Graph, seed: int, watch: Sequence[str]) -> Played:
        steps = [(first, *rest) for first, _, *rest in self._stock_steps(graph, seed, watch)]
        firsts, actions, rewards, watched = map(list, zip(*steps, strict=True))
        return Played(firsts[0], actions, rewards, watched)

    def _stock_steps(self, graph: Graph, seed: int, watch: Sequence[str]) -> Iterator[tuple]:
        """For each decision: the episode's first frame number, then what was seen and done."""
        step = step_function(graph, watch)
        observation, info = self._env.reset(seed=seed)
        over, previous = False, 0
        while not over:
            observation = _observation(observation, previous)
            action, values = step(*self.inputs(observation))
            previous = self.env_actions[action]
            following, reward, won_or_lost, capped, _ = self._env.step(previous)
            yield info["episode_frame_number"], observation, action, reward, values
            observation, over = following, won_or_lost or capped

    def _cropped(self, images: np.ndarray) -> np.ndarray:
        top, bottom, left, right = self.options.crop
        cropped = np.asarray(images)[..., top:bottom, left:right]
        cropped.flags.writeable = False  # As in the engine, so that numba compiles once for both.
        return cropped

    @cached_property
    def _extras(self) -> list[tuple[tuple[Any, ...], tuple[Any, ...]]]:
        """For each last action, the ids and the values of the inputs that follow the frames."""
        moves = [tuple(map(float, push)) for push in pushes(action_names(self.name))]
        if not self.options.background:
            return [((), ())] * len(moves)
        background = self._cropped(background_image(self.options.background))
        content = background.tobytes()
        return [((content, *move), (background, *move)) for move in moves]

    @cached_property
    def _env(self) -> gymnasium.Env[Any, Any]:
        return self.make_env()

    def _check(self, program: Any) -> None:
        if not isinstance(program, Graph) or program.schema.inputs != self.schema.inputs:
            names = ", ".join(self.schema.inputs)
            raise UserError(
                f"{self.name}, with these options, is played by graphs that read {names}"
            )
        if program.schema.actions != self.actions:
            theirs, ours = ", ".join(program.schema.actions), ", ".join(self.actions)
            raise UserError(f"this graph chooses from {theirs}, but {self.name} here has {ours}")


class SearchedAtari(Atari):
    """The same game, played on the engine. Its sticky actions are drawn by us, not by ALE."""

    def __init__(self, task: Atari, cache_mb: float | None) -> None:
        if cache_mb is not None and not cache_mb >= 0:
            raise UserError(f"cache_mb must be 0 or more, not {cache_mb}")
        self.name, self.options, self.schema = task.name, task.options, task.schema
        self.actions, self.env_actions = task.actions, task.env_actions
        self.fixed_inputs, self.cache_mb = task.fixed_inputs, cache_mb

    def with_options(self, **changes: Any) -> Self:
        stock = Atari(self.name, **self.options.model_dump() | changes)
        return type(self)(stock, self.cache_mb)

    @property
    def engine(self) -> Engine:
        """This process's engine for the game."""
        return shared_engine(self.name, self.options.crop, self._capacity)

    @cached_property
    def _capacity(self) -> float:
        if self.cache_mb is not None:
            return self.cache_mb * 2**20
        share = psutil.virtual_memory().total / 2 / (psutil.cpu_count() or 1)
        return min(DEFAULT_CACHE_MB * 2**20, share)

    def rewards(self, act: Callable[[tuple[Any, ...]], int], seed: int) -> list[float]:
        """Each step's reward in an episode that `act` plays, given a graph's inputs."""
        count = len(self.schema.inputs)
        with _EMULATOR:
            return self._played(lambda *given: (act(given[count:]), ()), seed).rewards

    def _episode(self, graph: Graph, seed: int, watch: Sequence[str]) -> Played:
        return self._played(self.engine.decider(graph, watch), seed)

    def _played(self, decide: Decide, seed: int) -> Played:
        return self.engine.play(
            decide,
            seed,
            extras=self._extras,
            env_actions=self.env_actions,
            sticky=self.options.sticky,
            max_frames=self.options.max_frames,
        )
