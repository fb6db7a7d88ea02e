"""A generation as compressed JSON. Gzip's checksum shows up any damage."""

import gzip
import json
from collections.abc import Callable
from typing import Any

from deap import tools

from deap_xai.core.episodes import Episodes
from deap_xai.core.errors import UserError
from deap_xai.core.fitness import Scores
from deap_xai.core.individual import Individual
from deap_xai.search.loop import Generation
from deap_xai.search.scoring import Spent

FORMAT = 1


def encode(state: Generation, search: dict[str, Any]) -> bytes:
    """`state`, with `search`: what must be the same when the run goes on."""
    saved = {
        "format": FORMAT,
        "search": search,
        "number": state.number,
        "population": list(map(_dumped, state.population)),
        "front": [list(map(_dumped, held)) for held in state.front.values()],
        "hall_of_fame": list(map(_dumped, state.hall_of_fame)),
        "records": state.records,
        "archive": state.archive,
        "operators": state.operators,
        "spent": state.spent._asdict(),
        "seconds": state.seconds,
        "winners": list(map(_dumped, state.winners)),
        "pupils": list(map(_dumped, state.pupils)),
        "notes": state.notes,
    }
    return gzip.compress(json.dumps(saved).encode(), compresslevel=1)


def unpack(content: bytes) -> dict[str, Any]:
    saved = json.loads(gzip.decompress(content))
    if saved["format"] != FORMAT:
        raise UserError(f"this version reads checkpoints of format {FORMAT}, not {saved['format']}")
    return saved


def decode(
    saved: dict[str, Any], restore: Callable[[Any], Individual], hall: tools.HallOfFame
) -> Generation:
    def restored(dumps: list[dict[str, Any]]) -> list[Individual]:
        individuals = [restore(dump["genes"]) for dump in dumps]
        for individual, dump in zip(individuals, dumps, strict=True):
            episodes = Episodes(**dump["episodes"])
            individual.fitness.values = Scores.of(dump["values"], tuple(dump["weights"]), episodes)
            individual.origin = dump["origin"]
        return individuals

    for famous in reversed(restored(saved["hall_of_fame"])):  # A newcomer goes before its equals.
        hall.insert(famous)
    return Generation(
        hall,
        saved["number"],
        restored(saved["population"]),
        {held[0].size: held for held in map(restored, saved["front"])},
        tuple(saved["records"]),
        tuple(saved["archive"]),
        {name: (kept, made) for name, (kept, made) in saved["operators"].items()},
        Spent(**saved["spent"]),
        saved["seconds"],
        winners=tuple(restored(saved.get("winners", []))),
        pupils=tuple(restored(saved.get("pupils", []))),
        notes=saved.get("notes", {}),
    )


def _dumped(individual: Individual) -> dict[str, Any]:
    fitness = individual.fitness
    return {
        "genes": individual.dump(),
        "origin": individual.origin,
        "values": list(map(float, fitness.values)),
        "weights": fitness.weights,
        "episodes": fitness.episodes._asdict(),
    }
