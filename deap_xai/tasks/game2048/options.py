"""The variants of 2048."""

from typing import Literal

from pydantic import Field, field_validator

from deap_xai.core.model import Model
from deap_xai.tasks.game2048.game import TOP_TILE


class Options(Model):
    illegal_move: Literal["skip", "ends_game"] = "skip"
    """With "skip", an entry whose move is illegal is passed over."""
    stop_at: int | None = None
    """The tile that ends the game."""
    four_chance: float = Field(default=0.1, ge=0, le=1)

    @field_validator("stop_at")
    @classmethod
    def _is_a_tile(cls, tile: int | None) -> int | None:
        if tile is not None and not (8 <= tile <= TOP_TILE and tile.bit_count() == 1):
            raise ValueError(f"must be a power of two from 8 to {TOP_TILE}")
        return tile

    @property
    def skips(self) -> bool:
        return self.illegal_move == "skip"

    @property
    def stop_level(self) -> int:
        return (self.stop_at or TOP_TILE).bit_length() - 1
