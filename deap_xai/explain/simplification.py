"""Shrinks a policy: first by exact rewrites, then by cuts that change no recorded action."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import eq
from statistics import fmean
from typing import Any, NamedTuple

from deap_xai.core.episodes import Trace
from deap_xai.core.playing import Map
from deap_xai.explain import simplify_graphs, simplify_rules
from deap_xai.explain.behaviour import watch
from deap_xai.explain.comparison import paired_difference
from deap_xai.explain.nodes import usage
from deap_xai.explain.recording import Recording
from deap_xai.mage.graph import Graph
from deap_xai.tasks.policy import Policy

Changes = Callable[[Any], Iterable[tuple[str, Any]]]


class Step(NamedTuple):
    change: str
    exact: bool
    """If false, the change is only known to alter no action in the recorded episodes."""
    size: int
    """The policy's size afterwards."""


def simplified(
    policy: Policy, seeds: Sequence[int], *, exact: bool = False
) -> tuple[Policy, list[Step]]:
    """A policy that acts alike in the games of `seeds`, or with `exact` in all; and the steps."""
    genome = _for_graph if isinstance(policy.program, Graph) else _for_rules
    rewrites, safe_cuts = genome(policy, seeds[:1] if exact else seeds)
    program = policy.program
    steps: list[Step] = []
    while True:
        rewrite = next(iter(rewrites(program)), None)
        change = rewrite or (None if exact else next(iter(safe_cuts(program)), None))
        if change is None:
            return Policy(policy.task, program), steps
        text, program = change
        steps.append(Step(text, rewrite is not None, program.size))


def checked(
    original: Policy, smaller: Policy, seeds: Sequence[int], map_: Map = map
) -> dict[str, Any]:
    """How the two differ, in actions and in score, in the games of `seeds`."""
    rows = list(map_(partial(_check, original, smaller), seeds))
    decisions, changed, before, after = zip(*rows, strict=True)
    return {
        "episodes": len(seeds),
        "decisions": sum(decisions),
        "changed_decisions": sum(changed),
        "before": fmean(before),
        "after": fmean(after),
        "score_difference": paired_difference(after, before),
    }


def _check(original: Policy, smaller: Policy, seed: int) -> tuple[int, int, float, float]:
    task = original.task
    (matches,) = watch(original, [smaller], seed)
    (before,) = after = task.play(original.program, [seed]).measures[task.score]
    if not matches.all():
        after = task.play(smaller.program, [seed]).measures[task.score]
    return len(matches), int((~matches).sum()), before, after[0]


def _for_rules(policy: Policy, seeds: Sequence[int]) -> tuple[Changes, Changes]:
    task: Any = policy.task
    traces = [task.trace(policy.program, seed) for seed in seeds]

    witnesses: dict[str, Trace] = {}  # The one state that refuted a cut is likely to do so again.

    def acts_alike(cut: str, rules: Any) -> bool:
        if cut in witnesses and task.act(rules, witnesses[cut]) != witnesses[cut].actions:
            return False
        for index, trace in enumerate(traces):
            if (actions := task.act(rules, trace)) != trace.actions:
                step = list(map(eq, actions, trace.actions)).index(False)
                witnesses[cut] = Trace(trace.seed, [trace.states[step]], [trace.actions[step]], [0])
                traces.insert(0, traces.pop(index))  # It is likely to refute the next cut too.
                return False
        return True

    def safe_cuts(rules: Any) -> Iterable[tuple[str, Any]]:
        return (change for change in simplify_rules.cuts(rules) if acts_alike(*change))

    return partial(simplify_rules.rewrites, task=task), safe_cuts


def _for_graph(policy: Policy, seeds: Sequence[int]) -> tuple[Changes, Changes]:
    original: Any = policy.program
    recording = Recording(policy.task, (policy.task.trace(original, seed) for seed in seeds))
    typical = {name: used.typical for name, used in usage(original, recording).items()}

    needed: set[str] = set()

    def safe_cuts(graph: Graph) -> Iterable[tuple[str, Any]]:
        """The last nodes first. One that proved needed is tried again only after all the others."""
        backwards = reversed(graph.nodes)
        for node in sorted(backwards, key=lambda node: node.name in needed):
            changes = simplify_graphs.cuts(graph, node, typical[node.name])
            yield from (change for change in changes if not any(recording.changes(change[1])))
            needed.add(node.name)

    inputs = recording.inputs(next(iter(recording.visits)))
    return partial(simplify_graphs.rewrites, inputs=inputs), safe_cuts
