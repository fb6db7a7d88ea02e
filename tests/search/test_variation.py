"""A user's own mutators."""

import pytest

from deap_xai import UserError, evolve, load_policy
from deap_xai.rules import Atom, Best, Entry, Flag, Term
from deap_xai.search.variation import USER_MUTATORS

CAN_MOVE = Flag(Atom("can_move", ("up",)))
SMALL = {"preset": "paper", "generations": 3, "held_out_episodes": 2, "workers": 1, "report": False}


def evolve_with(change, monkeypatch, out):
    def mine(individual, language):
        individual.become(change(individual))
        return (individual,)

    monkeypatch.setitem(USER_MUTATORS, "mine", mine)
    return evolve("2048", out=out, mutators={"mine": 50}, **SMALL)


def test_entries_may_be_given_as_a_list(monkeypatch, tmp_path):
    def prepend(individual):
        return [Entry(((CAN_MOVE,),), "up"), *individual.entries], individual.default

    result = evolve_with(prepend, monkeypatch, tmp_path)
    assert any(each.origin == "mine" for each in result.last.population)
    assert load_policy(tmp_path).program == result.policy.program


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (Entry(((),), "up"), "invalid syntax\nif :"),
        (Entry((), "up"), "invalid syntax\nif :"),
        (Entry(((CAN_MOVE,),), "north"), "unknown action 'north'"),
        (Entry(((Flag(Atom("can_mov")),),), "up"), "did you mean 'can_move'"),
        (Entry(((CAN_MOVE,),), Best((Term(1 / 3, Atom("mass", ("move",))),))), "decimal places"),
        (Entry([[CAN_MOVE]], "up"), "tuple of tuples"),
        (Entry((CAN_MOVE,), "up"), "tuple of tuples"),
    ],
)
def test_rules_that_cannot_be_saved_are_refused(entry, message, monkeypatch, tmp_path):
    with pytest.raises(UserError, match=f"the operator mine made .*{message}"):
        evolve_with(lambda each: ((entry,), each.default), monkeypatch, tmp_path)
    assert load_policy(tmp_path).size > 0
