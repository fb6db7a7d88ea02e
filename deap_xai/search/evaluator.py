"""The callable behind `toolbox.evaluate`."""

from collections.abc import Sequence

from deap_xai.core.errors import UserError
from deap_xai.core.fitness import Scores
from deap_xai.core.individual import Individual
from deap_xai.core.measures import Ranking
from deap_xai.core.playing import play_one
from deap_xai.core.seeds import training_seeds
from deap_xai.core.task import Task


class Evaluator:
    """Scores an individual on fixed seeds. It is picklable, and works under any `toolbox.map`.

    Args:
        task: What to play.
        ranking: The fitness; by default the task's mean score, then small size.
        episodes: How many training seeds to play, or the seeds themselves.
        seed: Chooses the training seeds.
        counters: Whether to count what the policy does, as the dynamic metrics need.
        cache_mb: The memory that each process may give to the Atari caches.
    """

    def __init__(
        self,
        task: Task,
        ranking: Ranking | None = None,
        *,
        episodes: int | Sequence[int] = 16,
        seed: int = 0,
        counters: bool = False,
        cache_mb: float | None = None,
    ) -> None:
        self.task = task.for_search(cache_mb)
        self.ranking = ranking or Ranking(f"mean({task.score})", "-size")
        self.seeds = training_seeds(seed, episodes) if isinstance(episodes, int) else list(episodes)
        self.counters = counters or self.ranking.needs_counters
        if not self.seeds:
            raise UserError("an evaluator needs at least one episode")

    def __call__(self, individual: Individual) -> Scores:
        episodes = play_one(self.task, self.counters, (individual, self.seeds))
        return self.ranking(individual, episodes)
