"""The generations of a search in rounds, each of which ends with a trial of its best graphs."""

import random
from dataclasses import replace
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

from deap import tools

from deap_xai.core.individual import Individual
from deap_xai.core.seeds import training_seeds, validation_seeds
from deap_xai.search.champion import Choice, as_good, choose, decided, validated
from deap_xai.search.loop import Generation, Search
from deap_xai.search.objects.formulas import to_graph
from deap_xai.search.objects.lessons import Pupil, teach
from deap_xai.search.objects.schedule import CLIMB, COURSE, Round, next_round
from deap_xai.search.objects.tidying import tidied
from deap_xai.search.scoring import Player, Spent, spent_on
from deap_xai.search.selection import ranked

_PUPILS, _LESSONS_A_COURSE = 2, 3
_ENTRANTS, _FINALISTS = 4, 2
_TRAINED = 3.0
"""The sharpness of a pupil that starts from a given policy."""


class Rounds(Search):
    """A generation's `notes` hold `rounds`, of which the last may be under way, and its `scores`
    so far; and what `Pupil` holds beside its graph, for each pupil.
    """

    settings: Any

    def choose(self, state: Generation) -> Choice:
        """Validate the best winners and the latest graphs, then prune and round the best."""
        ranking, episodes = self.ranking, self.settings.validation_episodes
        known = list(dict.fromkeys(ranked(state.winners)))[:_ENTRANTS]
        start = [self._start(self.settings.start)] if self.settings.start else []
        latest = dict.fromkeys([*state.pupils, *state.population[:1], *start])
        entrants = ranked([*known, *self._trial([each for each in latest if each not in known])])
        entrants = list(dict.fromkeys(entrants))[:_ENTRANTS]
        task = self._short_task(self.settings.trial_frames)
        player = Player(task, self._map, ranking.needs_counters)
        if not episodes:
            return choose(entrants, player, ranking, 0)
        heat = validated(entrants, player, ranking, max(1, episodes // 3))
        final = validated([each.program for each in heat[:_FINALISTS]], player, ranking, episodes)
        tidier = tidied(final[0].program, task, *validation_seeds(1))  # type: ignore[arg-type]
        if tidier != final[0].program:
            (rival,) = validated(self._trial([tidier]), player, ranking, episodes)
            if as_good(rival, final[0], ranking):
                final.insert(0, rival)
        return decided(final, ranking)

    def _latest_bests(self, state: Generation, count: int) -> list[tuple[float, int]]:
        """One a round, as only a trial is long enough to judge by."""
        leaders = accumulate(state.winners, partial(max, key=lambda each: each.fitness.wvalues))
        return [(self._score(each), each.size) for each in list(leaders)[-count:]]

    def _next(self, state: Generation) -> Generation:
        rounds = [Round(*each) for each in state.notes.get("rounds", [])]
        scores = state.notes.get("scores", [])
        if len(rounds) == len(state.winners):
            trials = list(map(self._score, state.winners))
            teaches = self.settings.lesson_decisions > 0
            rounds.append(next_round(rounds, trials, teaches) if rounds else Round(CLIMB))
            state, scores = replace(state, population=[], front={}), []
        current, before = rounds[-1], state.spent.total_decisions
        if current.kind == CLIMB:
            state = self._climb(state, current, len(rounds))
        else:
            state = self._lesson(state)
        scores = [*scores, state.records[-1]["best"]]
        effort = (state.spent.total_decisions - before) * (8 if current.kind == COURSE else 1)
        rounds[-1] = current._replace(effort=current.effort + effort)
        if current.kind == COURSE and len(scores) == _LESSONS_A_COURSE:
            state = self._examined(state)
        elif current.kind == CLIMB and self._has_stalled(scores):
            state = self._tried(state, state.population[:1])[0]
        record = state.records[-1] | {"round": len(rounds), "round_kind": current.kind}
        record |= {"total_episodes": state.spent.total_episodes}
        record |= {"total_decisions": state.spent.total_decisions}
        record |= {"best": self._score(state.leader), "best_size": state.leader.size}
        hall = tools.HallOfFame(self.settings.hall_of_fame)
        hall.update(state.winners)
        return replace(
            state,
            hall_of_fame=hall if state.winners else state.hall_of_fame,
            records=(*state.records[:-1], record),
            notes=state.notes | {"rounds": rounds, "scores": scores},
        )

    def _has_stalled(self, scores: list[float]) -> bool:
        patience = self.settings.restart_after
        return len(scores) > patience and scores[-1] <= scores[-patience - 1]

    def _climb(self, state: Generation, current: Round, number: int) -> Generation:
        settings, growth = self.settings, 2**current.level
        offspring = None
        if current.parent is not None and not state.population:
            offspring = self._family(state.winners[current.parent], settings.offspring)
        elif not state.population:
            offspring = self._strangers() if state.winners else self._founders()
        own = {"seed": settings.seed + (number << 32), "episodes": settings.episodes * growth}
        player = self._short_player(settings.climb_frames * growth)
        state = self._advanced(state, settings.model_copy(update=own), player, offspring)
        # Else copies of one policy, with terms that never matter, would crowd out all others.
        kinds: dict[tuple[float, ...], Individual] = {}
        for each in state.population:
            kinds.setdefault(tuple(each.fitness.episodes.measures["return"]), each)
        return replace(state, population=list(kinds.values()))

    def _lesson(self, state: Generation) -> Generation:
        settings, terms = self.settings, self.toolbox.terms
        saved = zip(state.pupils, state.notes.get("pupils", []), strict=True)
        pupils: Any = [Pupil(graph, *rest) for graph, rest in saved]  # type: ignore[arg-type]
        if not pupils and settings.start:
            pupils = [Pupil(self._start(settings.start), _TRAINED)] * _PUPILS  # type: ignore[arg-type]
        pupils = pupils or [Pupil(to_graph({}, terms.schema))] * _PUPILS
        task: Any = self._short_player(settings.trial_frames).task
        jobs = [(pupil, random.getrandbits(62)) for pupil in pupils]
        lessons = list(self._map(partial(teach, terms, task, settings.lesson_decisions), jobs))
        graphs = [lesson.pupil.graph for lesson in lessons]
        for graph in graphs:
            graph.origin = "lesson"
        episodes, decisions = (sum(column) for column in list(zip(*lessons, strict=True))[1:])
        state = replace(
            state,
            population=[],
            pupils=tuple(graphs),
            notes=state.notes | {"pupils": [lesson.pupil[1:] for lesson in lessons]},
            spent=state.spent.plus(Spent(0, decisions, episodes, decisions)),
        )
        player = self._short_player(settings.climb_frames)
        return self._advanced(state, settings.model_copy(update={"race": []}), player, graphs)

    def _examined(self, state: Generation) -> Generation:
        """A course's trial. A pupil that loses every episode of it starts anew from the winner."""
        state, tried = self._tried(state, list(state.pupils))
        returns = [each.fitness.episodes.measures["return"] for each in tried]
        best = tried.index(state.winners[-1])
        sources = [
            best if all(map(float.__lt__, mine, returns[best])) else index
            for index, mine in enumerate(returns)
        ]
        notes = state.notes | {"pupils": [state.notes["pupils"][index] for index in sources]}
        return replace(state, pupils=tuple(tried[index] for index in sources), notes=notes)

    def _tried(self, state: Generation, graphs: list[Individual]) -> tuple[Generation, list[Any]]:
        """End a round: the best of `graphs` in the trial is its winner."""
        tried = self._trial(graphs)
        spent = spent_on([graph.fitness.episodes for graph in tried])
        spent = state.spent.plus(spent._replace(evaluations=0, decisions=0))
        return replace(state, winners=(*state.winners, ranked(tried)[0]), spent=spent), tried

    def _trial(self, graphs: list[Individual]) -> list[Individual]:
        """Copies of `graphs`, scored on long episodes that no round trains on."""
        seeds = training_seeds(self.settings.seed, self.settings.trial_episodes, 2**30)
        tried = list(map(self.toolbox.clone, graphs))
        played = self._short_player(self.settings.trial_frames).play(tried, seeds)
        for graph, episodes in zip(tried, played, strict=True):
            graph.fitness.values = self.ranking(graph, episodes)
        return tried

    def _short_task(self, frames: int) -> Any:
        cap = self.task.options.model_dump()["max_frames"]
        return self.task.with_options(max_frames=min(frames, cap))

    def _short_player(self, frames: int) -> Player:
        if frames not in self._short_players:
            task = self._short_task(frames).for_search(self.settings.cache_mb)
            self._short_players[frames] = Player(task, self._map, self._counters)
        return self._short_players[frames]

    @cached_property
    def _short_players(self) -> dict[int, Player]:
        return {}
