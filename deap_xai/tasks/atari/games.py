"""The games that ale-py ships, by name. Listing them loads no emulator."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

BOARD_GAMES = {"backgammon", "othello", "tic_tac_toe_3d", "video_checkers", "video_chess"}
"""A game that stops drawing while it thinks shows an old screen, which no saved state holds."""
_TWO_PLAYERS_ONLY = {"combat", "joust", "maze_craze", "warlords"}


@cache
def games() -> list[str]:
    """Every game that one player can play, in lower case: `pong`, `space_invaders`, ..."""
    package = find_spec("ale_py")
    roms = Path(str(package and package.origin)).with_name("roms").glob("*.bin")
    return sorted({rom.stem for rom in roms} - _TWO_PLAYERS_ONLY)


def find_game(name: str) -> str | None:
    """The game that `name` means, whatever its case and separators: `SpaceInvaders`, say."""
    return {_letters(game): game for game in games()}.get(_letters(name))


def _letters(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())
