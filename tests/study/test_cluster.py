"""A real scheduler and two worker processes, on 127.0.0.1."""

import os
import random
import signal
import socket
import time

import psutil
import pytest
from deap import algorithms

import deap_xai
from deap_xai.search.variation import USER_MUTATORS
from tests.study.tiny import SETTINGS, VARIANTS, scores, tiny

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [each for process in processes for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        yield client


def test_a_cluster_gives_the_serial_scores_though_a_worker_is_killed(client, tmp_path, monkeypatch):
    def slow_redraw(individual, space):
        time.sleep(0.01)  # Keeps runs in flight, and gives Dask's own threads their turn.
        return (space.random_rules(),)

    monkeypatch.setitem(USER_MUTATORS, "slow_redraw", slow_redraw)
    plan = tiny(runs=6, variants=VARIANTS | {"mine": {"mutators.slow_redraw": 5}})
    victim = min(client.run(os.getpid).values())

    def kill_half_way(progress):
        if progress.finished == progress.total // 2:
            os.kill(victim, signal.SIGKILL)

    address = client.scheduler.address
    study = deap_xai.run_study(
        out=tmp_path / "a", scheduler=address, observer=kill_half_way, **plan
    )
    serial = deap_xai.run_study(out=tmp_path / "b", workers=1, **plan)
    assert (study.computed, study.failures) == (18, [])
    assert scores(study.folder) == scores(serial.folder)
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()


def test_a_failure_on_a_worker_is_reported(client, tmp_path, monkeypatch):
    monkeypatch.setitem(USER_MUTATORS, "broken", lambda each, space: 1 / 0)
    plan = tiny(runs=1, variants={"broken": {"mutators.broken": 99}, "plain": {}})
    study = deap_xai.run_study(out=tmp_path, scheduler=client, **plan)
    assert ["ZeroDivisionError" in row["error"] for row in study.failures] == [True]
    assert (len(study.runs), client.status) == (1, "running")


def test_a_client_serves_as_toolbox_map(client):
    def dask_map(function, items):
        return client.gather(client.map(function, list(items), pure=False))

    def evolved(map_):
        toolbox = deap_xai.make_toolbox("2048", **SETTINGS)
        toolbox.register("map", map_)
        random.seed(0)
        population = toolbox.population(8)
        algorithms.eaSimple(population, toolbox, 0, 0, 0, verbose=False)
        result = deap_xai.evolve("2048", toolbox=toolbox, **SETTINGS)
        return [each.fitness.episodes for each in population], result.last.records

    assert evolved(dask_map) == evolved(map)


@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_a_malformed_address_is_named(tmp_path, address):
    with pytest.raises(deap_xai.UserError, match="scheduler"):
        deap_xai.run_study(out=tmp_path / "study", scheduler=address, **tiny())
    assert not (tmp_path / "study").exists()


def test_so_is_one_where_nothing_listens(tmp_path):
    import dask

    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(deap_xai.UserError, match="cannot reach"):
            deap_xai.run_study(out=tmp_path, scheduler=address, **tiny())
