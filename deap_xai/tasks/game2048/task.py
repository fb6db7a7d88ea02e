"""2048 as a task for rule lists."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deap_xai.core.episodes import Episodes, Trace
from deap_xai.core.errors import UserError
from deap_xai.core.source import Source
from deap_xai.rules.flat import Flattener
from deap_xai.rules.model import MOVE, Atom, Best, RuleList, Sum, alone
from deap_xai.rules.parsing import read_rules
from deap_xai.rules.vocabulary import RuleTask, Vocabulary
from deap_xai.tasks.game2048 import game, kernel
from deap_xai.tasks.game2048.env import Env2048
from deap_xai.tasks.game2048.options import Options
from deap_xai.tasks.game2048.packing import packed, unpacked
from deap_xai.tasks.game2048.properties import MOVE_PROPERTIES, STATE_PROPERTIES, describe
from deap_xai.tasks.game2048.tables import Tables
from deap_xai.tasks.game2048.terms import Rows

_OFF = np.zeros((0, 0), np.int64)
_NEW_GAME = np.uint64(0)


class Game2048(RuleTask):
    """The game 2048. Measures: `return` (points), `steps`, `highest_tile`, `won` (reached 2048)."""

    options: Options
    actions = game.MOVES
    kinds = ("rules",)
    measures = ("return", "steps", "highest_tile", "won")
    score = "highest_tile"
    held_out_episodes = 1000
    seeds_per_job = 64
    symmetries = tuple(
        dict(zip(game.MOVES, game.MOVES[turn:] + game.MOVES[:turn], strict=True))
        for turn in (1, 2, 3)
    )
    pivot = "down"

    def __init__(self, name: str = "2048", /, **options: Any) -> None:
        self.name = name
        self.options = Options.checked(options, "option")
        self.state_properties = dict(STATE_PROPERTIES)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        of_states = (form for each in self.state_properties.items() for form in describe(*each))
        properties = (*MOVE_PROPERTIES, *of_states)
        return Vocabulary(
            self.actions,
            properties,
            max_lookahead=1,
            decimals=game.DECIMALS,
            max_weight=100_000,
            skips_illegal=self.options.skips,
        )

    def read(self, source: Source) -> RuleList:
        return read_rules(source, self.vocabulary)

    def play(
        self,
        program: RuleList,
        seeds: Sequence[int],
        *,
        counters: bool = False,
        board: ArrayLike | None = None,
    ) -> Episodes:
        """Play a game for each seed, from `board` if one is given."""
        counts, counted = _OFF, {}
        if counters:
            entries = len(program.entries) + 1
            clauses = sum(len(entry.clauses) for entry in program.entries)
            counts = np.zeros((len(seeds), 4 + entries + 2 * clauses), np.int64)
        points, steps, tiles, boards = self._run(program, seeds, board, counts, _OFF).tolist()
        if counters:
            by_clause = counts[:, : 3 + entries : -1]
            counted = {
                "actions": counts[:, :4].tolist(),
                "entries": counts[:, 4 : 4 + entries].tolist(),
                "clause_moves": by_clause[:, 0::2].tolist(),
                "clause_rewards": by_clause[:, 1::2].tolist(),
            }
        won: list[float] = [int(tile >= 2048) for tile in tiles]
        measures = dict(zip(self.measures, (points, steps, tiles, won), strict=True))
        return Episodes(
            list(seeds), measures, list(map(hash, zip(boards, steps, points, strict=True))), counted
        )

    def trace(self, program: RuleList, seed: int, *, board: ArrayLike | None = None) -> Trace:
        """The game of `seed`, from `board` if one is given."""
        length = self._run(program, [seed], board, _OFF, _OFF)[1, 0]
        steps = np.zeros((length, 5), np.int64)
        self._run(program, [seed], board, _OFF, steps)
        actions, points, entries, clauses = steps[:, 1:].T.tolist()
        states: Any = unpacked(steps[:, 0].astype(np.uint64))
        return Trace(seed, states, actions, points, {"entry": entries, "clause": clauses})

    def act(self, program: RuleList, trace: Trace) -> list[int]:
        actions = np.zeros(len(trace.states), np.int64)
        rules = self.options.skips, self.options.four_chance
        self._ask(kernel.decide_each, self._flatten(program), trace, *rules, out=actions)
        return actions.tolist()

    def values(self, total: Sum, trace: Trace) -> NDArray[np.float64]:
        values = np.zeros(len(trace.states))
        self._ask(kernel.sum_each, self._flattener.sum(total), trace, out=values)
        return values

    def move_values(self, best: Best, trace: Trace) -> NDArray[np.float64]:
        values = np.full((len(trace.states), 4), np.nan)
        program = self._flatten(RuleList((), best))
        self._ask(kernel.value_moves, program, trace, self.options.four_chance, out=values)
        return values

    def sample(self, seeds: Sequence[int]) -> Trace:
        greedy = RuleList((), Best(alone(Atom("score_gain", (MOVE,))), lookahead=1))
        states: Any = np.concatenate([self.trace(greedy, seed).states for seed in seeds])[::40]
        return Trace(seeds[0], states, [0] * len(states), [0] * len(states))

    def make_env(self, render_mode: str | None = None) -> Env2048:
        return Env2048(render_mode, **self.options.model_dump())

    @cached_property
    def _tables(self) -> Tables:
        return Tables(self.state_properties)

    @cached_property
    def _flattener(self) -> Flattener:
        return Flattener(self.actions, self._tables.term_row)

    @cached_property
    def _arguments(self) -> tuple[Any, ...]:
        options = self.options
        rules = options.skips, options.stop_level, options.four_chance
        return *rules, *self._tables.memory

    def _flatten(self, program: RuleList) -> Rows:
        if not isinstance(program, RuleList):
            raise UserError(f"2048 is played by a RuleList, not a {type(program).__name__}")
        return self._flattener.rules(program)

    def _run(
        self,
        program: RuleList,
        seeds: Sequence[int],
        board: ArrayLike | None,
        counts: NDArray[np.int64],
        steps: NDArray[np.int64],
    ) -> NDArray[np.int64]:
        results = np.empty((4, len(seeds)), np.int64)
        start = _NEW_GAME if board is None else packed(board)[0]
        games = np.array(seeds, np.uint64)
        kernel.play(self._flatten(program), games, start, *self._arguments, results, counts, steps)
        self._tables.raise_any_failure()
        return results

    def _ask(self, function: Any, rows: Rows, trace: Trace, *rules: Any, out: Any) -> None:
        if len(trace.states):
            function(rows, packed(trace.states), *rules, self._tables.memory, out)
            self._tables.raise_any_failure()
