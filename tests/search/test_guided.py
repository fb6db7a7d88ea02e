import random
from collections import Counter
from copy import deepcopy
from statistics import fmean

import pytest

from deap_xai import Evaluator, Metric, evolve, mutator, resume
from deap_xai.rules import Language, resize
from deap_xai.search.guided import entropy_guided
from deap_xai.search.variation import USER_MUTATORS, adapted_chances
from tests.explain.samples import rules
from tests.explain.test_hooks import SMALL


def children(operator, parent, count, **language):
    random.seed(0)
    evaluate, language = Evaluator(parent.task, counters=True), Language(parent.task, **language)
    parent.program.fitness.values = evaluate(parent.program)
    made = [operator(deepcopy(parent.program), language)[0] for _ in range(count)]
    for child in made:
        child.fitness.values = evaluate(child)
    return made


def test_new_entries_play_what_was_played_least_and_raise_the_entropy():
    parent = rules(("can_move(down)", "down"), ("can_move(left)", "left"), default="right")
    guided, blind = (children(operator, parent, 60) for operator in (entropy_guided, resize))
    chosen = Counter(child.entries[0].action for child in guided)
    assert chosen["down"] == 0 < chosen["up"]
    entropy = Metric("move_entropy")
    assert fmean(map(entropy, guided)) > max(fmean(map(entropy, blind)), entropy(parent.program))


def test_at_the_size_limit_the_idlest_entry_makes_room():
    parent = rules(("can_move(down)", "down"), ("merges < 0", "left"), default="right")
    for child in children(entropy_guided, parent, 10, max_size=2):
        assert child.entries[1:] == parent.program.entries[:1]


def test_it_runs_by_name_after_crossover_too():
    result = evolve("2048", archive=True, mutators={"entropy_guided": 20}, **SMALL)
    assert any(entry["origin"] == "entropy_guided" for entry in result.last.archive[-1])


def test_adapted_chances():
    chances = adapted_chances({"good": 1, "bad": 1}, {"good": (8.5, 15), "bad": (0.5, 15)})
    assert chances == pytest.approx({"good": 0.1 + 0.8 * 0.9, "bad": 0.1 + 0.8 * 0.1})


def test_rates_turn_from_an_operator_whose_children_die(tmp_path):
    @mutator
    def ruin(individual, language):
        individual.become(((), "up"))
        return (individual,)

    settings = SMALL | {"adaptive_rates": True, "mutators": {"ruin": 5}, "generations": 16}
    try:
        whole = evolve("2048", **settings)
        evolve("2048", out=tmp_path, **settings | {"generations": 8})
        resumed = resume(tmp_path, generations=16)
    finally:
        del USER_MUTATORS["ruin"]
    rates = whole.logbook.select("rate_ruin")
    assert rates[0] == pytest.approx(0.5)
    assert 0.1 < rates[-1] < 0.25
    assert resumed.logbook.select("rate_ruin") == rates
