"""2048 as a Gymnasium environment."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from numpy import uint64 as u64

from deap_xai.core.errors import UserError
from deap_xai.tasks.game2048 import bitboard
from deap_xai.tasks.game2048.game import MOVES, TOP_TILE, Board
from deap_xai.tasks.game2048.options import Options
from deap_xai.tasks.game2048.packing import packed, unpacked
from deap_xai.tasks.game2048.tables import slides


class Env2048(gymnasium.Env[Board, int]):
    """The kernel's game, a move at a time: `reset(seed=n)` deals the same tiles as its seed n.

    Observation: the 4×4 tile values. Actions: 0 up, 1 right, 2 down, 3 left. Reward: the points
    earned. Keyword arguments are the task's options; under `illegal_move="skip"` an illegal action
    plays the first legal one. `reset(options={"board": ...})` starts from a given board.
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["ansi"], "render_fps": 4}  # type: ignore[misc]

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self.options = Options.checked(options, "option")
        self.render_mode = render_mode
        self.observation_space = gymnasium.spaces.Box(0, TOP_TILE, (4, 4), np.int64)
        self.action_space = gymnasium.spaces.Discrete(4)  # type: ignore[assignment]
        self._board = self._generator = u64(0)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Board, dict[str, Any]]:
        super().reset(seed=seed)
        game = int(self.np_random.integers(2**63)) if seed is None else seed % 2**64
        start = packed(options["board"])[0] if options and "board" in options else u64(0)
        self._board, self._generator = map(u64, bitboard.opening(u64(game), start))
        return unpacked(self._board), self._info()

    def step(self, action: int) -> tuple[Board, float, bool, bool, dict[str, Any]]:
        if action not in range(4):
            raise UserError(f"the actions are 0 to 3 ({', '.join(MOVES)}), not {action!r}")
        fallbacks = range(4) if self.options.skips else ()
        for move in (int(action), *fallbacks):
            moved, points = bitboard.pushed(self._board, move, slides())
            if moved != self._board:
                dealt = bitboard.with_new_tile(
                    u64(moved), self._generator, self.options.four_chance
                )
                self._board, self._generator = map(u64, dealt)
                won = bitboard.top_level(self._board) >= self.options.stop_level
                over = won or not bitboard.is_alive(self._board, slides())
                return unpacked(self._board), float(points), bool(over), False, self._info()
        return unpacked(self._board), 0.0, True, False, self._info()

    def render(self) -> Any:
        rows = unpacked(self._board).tolist()
        return "\n".join("".join(f"{tile or '.':>6}" for tile in row) for row in rows)

    def _info(self) -> dict[str, Any]:
        return {"highest_tile": 2 ** int(bitboard.top_level(self._board))}
