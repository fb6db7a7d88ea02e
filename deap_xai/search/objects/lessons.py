"""Teaches a joystick graph by natural policy gradient, on play with trial moves mixed in."""

import math
import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from deap_xai.core.seeds import seeded, training_seeds
from deap_xai.mage import Graph
from deap_xai.mage.joystick import AXES, pushes
from deap_xai.mage.run import outputs_function
from deap_xai.search.objects.critic import Critic, advantages, views
from deap_xai.search.objects.features import Columns
from deap_xai.search.objects.formulas import ONE, Key, to_formula, to_graph
from deap_xai.search.objects.operators import Terms
from deap_xai.search.objects.regrowth import SHARPNESS, regrown, solved
from deap_xai.tasks.atari.task import SearchedAtari

_STEPS = 8
"""Gradient steps in a lesson. Terms are chosen anew after every fourth."""
_DISCOUNT = 0.99
_PROPOSALS, _MOVES_WEIGHED = 150, 9000
_BLUNTEST = 0.05
_LONG_STRIDE = 0.05
"""The KL divergence over which a new term has to outdo those that it replaces."""
_YOUTH = 7
"""After so many lessons, steps and trial moves are half-way down to their final sizes."""


class Pupil(NamedTuple):
    """A graph, and what teaching it needs."""

    graph: Graph
    sharpness: float = _BLUNTEST
    """Its outputs times this are the log-odds of its trial moves."""
    critic: Sequence[Any] = ()
    unit: float = 0.0
    """The size of a usual reward; 0 until there has been one."""
    lessons: int = 0


class Lesson(NamedTuple):
    pupil: Pupil
    episodes: int
    decisions: int


class _Play(NamedTuple):
    """Whole episodes, end to end."""

    states: list[Any]
    seen: np.ndarray
    chances: np.ndarray
    surprises: np.ndarray
    """Each move's `_traits`, less what was to be expected."""
    rewards: np.ndarray
    ends: np.ndarray


def teach(terms: Terms, task: SearchedAtari, decisions: int, job: tuple[Pupil, int]) -> Lesson:
    """A lesson of at least `decisions`, for a pupil and with a seed that determines it."""
    pupil, seed = job
    with seeded(seed), threadpool_limits(1):  # Threads could change the order of additions.
        return _Classroom(terms, task, pupil, seed).lesson(decisions)


class _Classroom:
    def __init__(self, terms: Terms, task: SearchedAtari, pupil: Pupil, seed: int) -> None:
        self.terms, self.task, self.pupil, self.seed = terms, task, pupil, seed
        self.generator, self.episodes = np.random.default_rng(seed), 0
        self.critic = Critic(pupil.critic, self.generator)
        self.formula = {key: w * pupil.sharpness for key, w in to_formula(pupil.graph).items()}
        self.formula[SHARPNESS] = pupil.sharpness
        moves = np.array(pushes(task.actions), float)
        self.traits = np.column_stack([moves, -np.abs(moves[:, :2]).sum(axis=1)])
        """What each action's log-odds take from each axis, and from the sharpness."""

    def lesson(self, decisions: int) -> Lesson:
        plays: list[_Play] = []
        unit, played = self.pupil.unit, 0
        for step in range(1, _STEPS + 1):
            plays.append(self._play(max(1, decisions * step // _STEPS - played)))
            played += len(plays[-1].rewards)
            seen, rewards, ends = (_joined(plays, part) for part in ("seen", "rewards", "ends"))
            if not (unit := unit or _usual(rewards)):  # Nothing to learn from: try another habit.
                self.formula |= {(axis, ONE): random.gauss(0, 1.5) for axis in self.terms.axes}
                continue
            gains = self._gains(seen, rewards / unit, ends)
            age = self.pupil.lessons + step / _STEPS
            youth = 1 / (1 + (age / _YOUTH) ** 2)
            if step % 4 == 0 or age < 0.5:
                self._regrow(plays, gains)
            self._step(plays[-1], gains[-len(plays[-1].rewards) :], 0.002 + 0.018 * youth)
            if _wavering(plays[-1].surprises) < 0.03 + 0.07 * youth:
                self._blunt()
        sharpness, critic = self.formula[SHARPNESS], [w.tolist() for w in self.critic.weights]
        pupil = Pupil(self._graph(), sharpness, critic, unit, self.pupil.lessons + 1)
        return Lesson(pupil, self.episodes, played)

    def _blunt(self) -> None:
        """Make trial moves of the stick more common: who tries nothing learns nothing."""
        self.formula |= {key: 0.95 * w for key, w in self.formula.items() if key[0] != "fire"}

    def _graph(self) -> Graph:
        sharpness = self.formula[SHARPNESS]
        scaled = {key: w / sharpness for key, w in self.formula.items() if key != SHARPNESS}
        return to_graph(scaled, self.terms.schema)

    def _play(self, decisions: int) -> _Play:
        outputs = outputs_function(self._graph())
        columns = [*map(AXES.index, self.terms.axes), len(AXES)]
        odds = self.formula[SHARPNESS] * self.traits[:, columns]
        states, log_odds, actions, rewards = [], [], [], []
        ends: list[bool] = []

        def act(state: tuple[Any, ...]) -> int:
            states.append(state)
            log_odds.append(odds @ (*outputs(*state), 1.0))
            actions.append(int((log_odds[-1] + self.generator.gumbel(size=len(odds))).argmax()))
            return actions[-1]

        while len(states) < decisions:
            rewards += self.task.rewards(act, *training_seeds(self.seed, 1, self.episodes))
            ends += [False] * (len(rewards) - len(ends) - 1) + [True]
            self.episodes += 1
        table = np.clip(np.nan_to_num(log_odds), -1e9, 1e9)
        chances = np.exp(table - table.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        surprises = self.traits[actions] - chances @ self.traits
        seen = views(states, self.terms.player)
        return _Play(states, seen, chances, surprises, np.array(rewards, float), np.array(ends))

    def _gains(self, seen: np.ndarray, rewards: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Each move's advantage, judged before the critic has been fitted to the newest."""
        gains = advantages(rewards, ends, self.critic(seen), _DISCOUNT, 0.82)
        for _ in range(3):
            worth = self.critic(seen)
            self.critic.fit(seen, worth + advantages(rewards, ends, worth, _DISCOUNT, 0.9))
        return gains

    def _step(self, play: _Play, gains: np.ndarray, stride: float) -> None:
        """Move the weights uphill, so far that the chances change by `stride` in KL divergence."""
        values = _values(list(self.formula), Columns(self.terms.schema, play.states))
        traits = list(map(_trait, self.formula))
        spreads = self.traits[None] - (play.chances @ self.traits)[:, None]
        information = np.zeros((len(traits), len(traits)))
        for action, chances in enumerate(play.chances.T):
            slopes = values * spreads[:, action, traits].T
            information += (slopes * chances) @ slopes.T / len(gains)
        uphill = (values * play.surprises[:, traits].T) @ (gains - gains.mean())
        step = solved(information + np.diag(np.diag(information)) * 1e-3, uphill)
        step *= math.sqrt(2 * stride / (step @ information @ step + 1e-12))
        for key, change in zip(list(self.formula), step.tolist(), strict=True):
            self.formula[key] += change
        self.formula[SHARPNESS] = max(self.formula[SHARPNESS], _BLUNTEST)

    def _regrow(self, plays: list[_Play], gains: np.ndarray) -> None:
        states, surprises = [s for play in plays for s in play.states], _joined(plays, "surprises")
        # Most moves were foregone or made no difference, so a weighted sample of them does.
        interest = np.linalg.norm(surprises, axis=1) * (abs(gains) + 0.3 * abs(gains).mean())
        chances = np.minimum(1, _MOVES_WEIGHED * interest / (interest.sum() + 1e-12))
        (rows,) = np.nonzero(self.generator.random(len(states)) < chances)
        if not len(rows):
            return
        columns, weights = (
            Columns(self.terms.schema, [states[r] for r in rows]),
            chances[rows] ** -0.5,
        )
        features = self.terms.features(self.formula, columns)
        offered = [term for _, term in self.formula]
        offered += [features.term() for _ in range(_PROPOSALS)]
        pairs = ((axis, term) for term in offered for axis in self.terms.axes)
        keys = list(dict.fromkeys([*self.formula, *pairs]))
        slopes = _values(keys, columns) * (surprises[rows].T * weights)[list(map(_trait, keys))]
        reach = math.sqrt(2 * _LONG_STRIDE * len(states))
        self.formula = regrown(
            self.formula, keys, slopes, gains[rows] * weights, reach, self.terms.max_size
        )
        self.formula[SHARPNESS] = max(self.formula[SHARPNESS], _BLUNTEST)


def _joined(plays: list[_Play], part: str) -> np.ndarray:
    return np.concatenate([getattr(play, part) for play in plays])


def _usual(rewards: np.ndarray) -> float:
    return float(np.abs(rewards[rewards != 0]).mean()) if rewards.any() else 0.0


def _trait(key: Key) -> int:
    return len(AXES) if key == SHARPNESS else AXES.index(key[0])


def _values(keys: list[Key], columns: Columns) -> np.ndarray:
    return np.array([columns(term) for _, term in keys])


def _wavering(surprises: np.ndarray) -> float:
    """The variance of the stick's position, which the trial moves cause."""
    return float((surprises[:, :2] ** 2).sum(axis=1).mean())
