"""A seeded few of the fault trials. Each compares a broken run's folder with an unbroken one's."""

import gymnasium
import pytest

from scripts.fault_trials import Trials


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    yield Trials(tmp_path_factory.mktemp("trials"))
    del gymnasium.registry["Drift-v0"]


@pytest.fixture
def trials(shared):
    shared.chance.seed(1)
    return shared


def test_a_killed_run_goes_on_in_a_new_process_under_another_hash_seed(trials):
    assert trials.kills("main", 2, workers=2)


def test_killed_workers_change_nothing(trials):
    assert trials.kills("worker", 2, workers=4)


def test_a_full_disk_keeps_the_checkpoint(trials):
    trials.full_disk(workers=1)


def test_any_file_may_be_cut_short(trials):
    assert trials.truncations(2) >= 18


@pytest.mark.parametrize(
    ("fault", "workers"),
    [("raises", 1), ("nan", 1), ("sleeps", 1), ("sleeps", 2), ("ignores_interrupts", 2)],
)
def test_a_faulty_environment_is_named_and_loses_no_generation(trials, fault, workers):
    trials.environment(fault, workers)
