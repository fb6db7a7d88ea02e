"""A Gymnasium environment as a task for rule lists and graphs."""

import dataclasses
import inspect
import random
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property, lru_cache
from math import isfinite
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import load_env_creator
from numpy.typing import NDArray
from pydantic import Field, JsonValue, PositiveInt

from deap_xai.core.episodes import Episodes, Trace
from deap_xai.core.errors import UserError, raised_by_user
from deap_xai.core.individual import Individual
from deap_xai.core.model import Model
from deap_xai.core.source import Source
from deap_xai.core.watchdog import Watch
from deap_xai.mage import Graph, Image, Schema, parse_graph, step_function
from deap_xai.mage.schema import PAPER_CONSTANTS, GraphTask
from deap_xai.rules.model import Best, RuleList, Sum
from deap_xai.rules.parsing import read_rules
from deap_xai.rules.vocabulary import Property, RuleTask, Vocabulary
from deap_xai.tasks.gym.rule_code import RuleCode
from deap_xai.tasks.gym.rule_counts import rule_counts, rule_reasons
from deap_xai.tasks.gym.spaces import Input, actions_of, check_names, inputs_of
from deap_xai.tasks.gym.spec import NAMES, PROPERTIES

DEFAULT_MAX_STEPS = 1000
_SCALAR_CONSTANTS = (-1.0, 0.0, 0.1, 0.5, 2.0)
Actor = Callable[[Any], int]


class Options(Model):
    max_steps: PositiveInt | None = None
    """The time limit: by default the environment's own, or 1,000 if it has none."""
    kwargs: dict[str, JsonValue] = Field(default={}, exclude_if=lambda value: not value)
    """Passed to `gymnasium.make`."""
    observations: list[str] | None = Field(default=None, exclude_if=lambda value: value is None)
    actions: list[str] | None = Field(default=None, exclude_if=lambda value: value is None)


class GymTask(RuleTask, GraphTask):
    """A registered environment. Measures: `return` and `steps`.

    Names come from the options `observations` and `actions`, or else from `observation_names`
    and `action_names` in the environment's `metadata`.
    """

    options: Options
    held_out_episodes = 1000
    seeds_per_job = 16

    def __init__(self, name: str, /, **options: Any) -> None:
        self.name, self.spec = name, gymnasium.spec(name)
        given = Options.checked(options, "option")
        limit = given.max_steps or self.spec.max_episode_steps or DEFAULT_MAX_STEPS
        self.options = given.model_copy(update={"max_steps": limit})
        self.functions = dict(PROPERTIES[name])
        env = self._env
        for space in ("observation_space", "action_space"):
            if not hasattr(env, space):
                raise UserError(f"{name} has no {space}; set it in the class or its __init__")
        if isinstance(self.spec.entry_point, str):  # As a class, it can travel to workers.
            creator: Any = load_env_creator(self.spec.entry_point)
            self.spec = dataclasses.replace(self.spec, entry_point=creator)
        ours = NAMES.get(self.spec.name) if self.module.startswith("gymnasium.") else None
        names: list[Any] = [each.split() for each in ours] if ours else [None, None]
        names[0] = given.observations or env.metadata.get("observation_names", names[0])
        names[1] = given.actions or env.metadata.get("action_names", names[1])
        actions = actions_of(env.action_space, names[1])
        self.actions, self.env_actions = tuple(actions), tuple(actions.values())
        self.observed = inputs_of(env.observation_space, names[0])
        check_names(
            [*(each.name for each in self.observed), *(names[1] or actions), *self.functions]
        )
        sees_images = any(each.kind == "image" for each in self.observed)
        has_rules = self.functions or any(each.kind != "image" for each in self.observed)
        self.kinds = ("mage", "rules")[: 1 + bool(has_rules)] if sees_images else ("rules", "mage")

    @property
    def module(self) -> str:
        """Where the environment is defined."""
        return getattr(self.spec.entry_point, "__module__", "__main__")

    @cached_property
    def vocabulary(self) -> Vocabulary:
        observed = [
            Property(name, unit=name, categorical=kind == "category", meaning=code)
            for name, code, kind in self.observed
            if kind != "image"
        ]
        return Vocabulary(self.actions, (*observed, *map(self._described, self.functions)))

    @cached_property
    def schema(self) -> Schema:  # type: ignore[override]
        shapes = ", ".join(f"{code}.shape" for _, code, kind in self.observed if kind == "image")
        read = self._compiled(f"def sizes(observation): return sorted(set([{shapes}]))")
        if shapes and len(sizes := read(self._env.observation_space.sample())) > 1:
            raise UserError(f"a graph's images must be of one size, not {sizes}; resize them")
        kinds = {name: Image if kind == "image" else float for name, _, kind in self.graph_inputs}
        constants = PAPER_CONSTANTS if Image in kinds.values() else _SCALAR_CONSTANTS
        return Schema(kinds, self.actions, constants=constants)

    @property
    def graph_inputs(self) -> list[Input]:
        """The observation's parts, then the user's properties of it."""
        facts = [name for name, function in self.functions.items() if _arity(function) == 0]
        return [*self.observed, *(Input(n, f"float({n}(observation))", "number") for n in facts)]

    def inputs(self, observation: Any) -> list[Any]:
        return self._read_inputs(observation)

    def read(self, source: Source) -> Individual:
        if source.kind == "mage":
            return parse_graph(source, self.schema)
        return read_rules(source, self.vocabulary)

    def play(self, program: Any, seeds: Sequence[int], *, counters: bool = False) -> Episodes:
        actor = self._actor(program)
        returns: list[float] = []
        lengths: list[float] = []
        fingerprints = []
        counted: dict[str, list[Any]] = {}
        for seed in seeds:
            trace, last = self.episode(actor, seed, keep_states=counters)
            returns.append(float(sum(trace.rewards)))
            lengths.append(len(trace.actions))
            fingerprints.append(hash((returns[-1], *trace.actions, *self._numbers(last))))
            if counters:
                for name, counts in self._counts(program, trace).items():
                    counted.setdefault(name, []).append(counts)
        return Episodes(list(seeds), {"return": returns, "steps": lengths}, fingerprints, counted)

    def trace(self, program: Any, seed: int) -> Trace:
        trace = self.episode(self._actor(program), seed, keep_states=True)[0]
        if isinstance(program, RuleList):
            trace.reasons.update(rule_reasons(program, self._truths(program, trace)))
        return trace

    def act(self, program: Any, trace: Trace) -> list[int]:
        return list(map(self._actor(program), trace.states))

    def values(self, total: Sum, trace: Trace) -> NDArray[np.float64]:
        return self.move_values(Best(total), trace)[:, 0]

    def move_values(self, best: Best, trace: Trace) -> NDArray[np.float64]:
        values = self._compiled(self._code.values(best.formula))
        rows: list[Any] = []
        with Watch(f"a property of {self.name}", rows):
            try:
                rows.extend(map(values, trace.states))
                return np.array(rows, float).reshape(-1, len(self.actions))
            except Exception as error:
                raise raised_by_user(error, self.name) from error

    def sample(self, seeds: Sequence[int]) -> Trace:
        states: list[Any] = []
        for seed in seeds:
            actor = wanderer(len(self.actions), seed)
            visited = self.episode(actor, seed, keep_states=True)[0].states
            states += visited[:: len(visited) // 20 + 1]
        return Trace(seeds[0], states, [0] * len(states), [0] * len(states))

    def make_env(self, render_mode: str | None = None) -> "gymnasium.Env[Any, Any]":
        kwargs: dict[str, Any] = dict(self.options.kwargs)
        if render_mode:
            kwargs["render_mode"] = render_mode
        try:
            with Watch(f"making {self.name}"):
                return gymnasium.make(self.spec, self.options.max_steps, True, **kwargs)
        except UserError:
            raise
        except gymnasium.error.DependencyNotInstalled as error:
            repair = (
                'install our extra with pip install ".[box2d]"' if "Box2D" in str(error) else error
            )
            raise UserError(f"{self.name} needs another package: {repair}") from None
        except Exception as error:
            raise UserError(f"cannot make {self.name}: {error!r:.500}") from error

    def env_action(self, action: int) -> Any:
        return self.env_actions[action]

    def caveat(self) -> str | None:
        has_no_limit = not self.spec.max_episode_steps and not self.module.startswith("gymnasium.")
        if has_no_limit and self.options.max_steps == DEFAULT_MAX_STEPS:
            return f"Episodes are stopped at {DEFAULT_MAX_STEPS:,} steps (the option max_steps)."
        return None

    def episode(self, actor: Actor, seed: int, *, keep_states: bool) -> tuple[Trace, Any]:
        """Play `actor`, a function from observation to action index; also the last observation."""
        step, env_actions = self._env.step, self.env_actions
        states, rewards = [], []
        actions: list[int] = []
        try:
            with Watch(f"{self.name}, seed {seed}", actions):
                observation, _ = self._env.reset(seed=seed)
                while True:
                    if keep_states:  # An environment may reuse its array.
                        states.append(deepcopy(observation))
                    action = actor(observation)
                    observation, reward, terminated, truncated, _ = step(env_actions[action])
                    actions.append(action)
                    rewards.append(float(reward))
                    if terminated or truncated:
                        break
        except BaseException as error:
            del self._env  # Stopped in mid-step, it may be past what a reset mends.
            if isinstance(error, UserError) or not isinstance(error, Exception):
                raise
            raise raised_by_user(error, f"{self.name}, seed {seed}, step {len(actions)}") from error
        if not isfinite(sum(rewards)):
            raise UserError(f"{self.name} gave a reward that is NaN or infinite on seed {seed}")
        return Trace(seed, states, actions, rewards), observation

    @cached_property
    def _env(self) -> "gymnasium.Env[Any, Any]":
        return self.make_env()

    @cached_property
    def _code(self) -> RuleCode:
        return RuleCode(self.observed)

    @cached_property
    def _compiled(self) -> Callable[[str], Callable[[Any], Any]]:
        """Compiles a function that we wrote. Actions are indices here, unlike in an export."""
        scope: dict[str, Any] = {name.upper(): index for index, name in enumerate(self.actions)}
        scope |= {"ACTIONS": range(len(self.actions)), "np": np}
        scope |= {name: self._by_index(function) for name, function in self.functions.items()}

        @lru_cache(maxsize=1024)
        def compiled(source: str) -> Callable[[Any], Any]:
            defined: dict[str, Any] = {}
            exec(source, scope, defined)
            return defined.popitem()[1]

        return compiled

    def _by_index(self, function: Callable[..., Any]) -> Callable[..., Any]:
        if _arity(function) == 0:
            return function
        return lambda seen, *actions: function(seen, *map(self.env_action, actions))

    @cached_property
    def _numbers(self) -> Callable[[Any], list[float]]:
        """The numbers in an observation; each image as its sum, and NaN as zero."""
        reads = (code + (".sum()" if kind == "image" else "") for _, code, kind in self.observed)
        body = f"[value if value == value else 0.0 for value in [{', '.join(reads)}]]"
        return self._compiled(f"def numbers(observation): return {body}")

    def _actor(self, program: Individual) -> Actor:
        if isinstance(program, RuleList):
            return self._compiled(self._code.act(program))
        names = [each.name for each in self.graph_inputs]
        if not isinstance(program, Graph) or list(program.schema.inputs) != names:
            raise UserError(f"{self.name} is played by rule lists, or graphs that read {names}")
        step, read = step_function(program), self._read_inputs
        return lambda observation: step(*read(observation))

    @cached_property
    def _read_inputs(self) -> Callable[[Any], list[Any]]:
        reads = ", ".join(each.code for each in self.graph_inputs)
        return self._compiled(f"def inputs(observation): return [{reads}]")

    def _truths(self, rules: RuleList, trace: Trace) -> list[tuple[bool, ...]]:
        return list(map(self._compiled(self._code.truths(rules)), trace.states))

    def _counts(self, program: Individual, trace: Trace) -> dict[str, Any]:
        counts = {"actions": np.bincount(trace.actions, minlength=len(self.actions)).tolist()}
        if isinstance(program, RuleList):
            counts |= rule_counts(program, self._truths(program, trace), trace, self.actions)
        return counts

    def _described(self, name: str) -> Property:
        function, arity = self.functions[name], _arity(self.functions[name])
        with Watch(f"the property {name}"):
            try:
                value = function(self._env.reset(seed=0)[0], *self.env_actions[:1] * arity)
            except Exception as error:
                raise raised_by_user(error, f"the property {name}") from error
        if not isinstance(value, int | float | np.number | np.bool_):
            raise UserError(f"the property {name} returned {value!r:.40}, not a number or Boolean")
        meaning = (inspect.getdoc(function) or "").partition("\n")[0]
        return Property(name, arity, isinstance(value, bool | np.bool_), name, meaning=meaning)


def wanderer(actions: int, seed: int) -> Actor:
    """Random play that holds each action for a while, and so gets further than plain noise."""
    generator = random.Random(seed)
    change_chance, action = generator.choice((1.0, 0.2, 0.03)), generator.randrange(actions)

    def actor(observation: Any) -> int:
        nonlocal action
        if generator.random() < change_chance:
            action = generator.randrange(actions)
        return action

    return actor


def _arity(function: Callable[..., Any]) -> int:
    parameters = inspect.signature(function).parameters.values()
    return sum(each.default is each.empty for each in parameters) - 1
