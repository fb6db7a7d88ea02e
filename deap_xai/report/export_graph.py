"""MAGE graphs as standalone Python."""

import ast
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from deap_xai.core.source import literal_text
from deap_xai.mage.genome import Argument, Node
from deap_xai.mage.graph import Graph
from deap_xai.mage.library import POINT, SCALAR
from deap_xai.mage.run import argmax
from deap_xai.report.standalone import standalone
from deap_xai.tasks.atari.protocol import atari_env
from deap_xai.tasks.atari.task import FRAMES, Atari

_CONVERSIONS = {SCALAR: "float({})", POINT: "tuple(map(int, {}))"}
"""As in play: a user's function may return NumPy's integers, which wrap around."""
_OWN_NAMES = {"argmax", "float", "int", "map", "tuple", "observation", "ACTIONS"}


def export_graph(task: Atari, graph: Graph) -> str:
    """`act(observation)` and `make_env()` for an Atari game."""
    top, bottom, left, right = task.options.crop
    inputs = {
        name: f"observation[{index}][{top}:{bottom}, {left}:{right}]"
        for index, name in enumerate(FRAMES)
    }
    game, options = literal_text(task.name), task.options
    arguments = f"{game}, {options.sticky}, {options.max_frames}, render_mode"
    make_env = f"def make_env(render_mode=None):\n    return atari_env({arguments})"
    return f"{graph_code(graph, inputs, task.env_actions, [atari_env])}\n\n\n{make_env}"


def graph_code(
    graph: Graph,
    inputs: Mapping[str, str],
    env_actions: Sequence[Any],
    helpers: Sequence[Callable[..., Any]] = (),
    names: Mapping[str, Any] | None = None,
) -> str:
    """`act(observation)`, after copies of all that it calls.

    Args:
        graph: The program.
        inputs: For each input, the code that takes it from `observation`.
        env_actions: What the environment calls each of the graph's actions.
        helpers: Further plain functions to copy, such as those that `inputs` call.
        names: Further modules and constants to define.
    """
    called = dict.fromkeys(graph.schema.functions[node.function].plain for node in graph.nodes)
    read = {*graph.outputs, *(argument for node in graph.nodes for argument in node.arguments)}
    inputs = {name: code for name, code in inputs.items() if name in read}
    needed = _OWN_NAMES | {node.function for node in graph.nodes}
    for code in inputs.values():
        needed |= {each.id for each in ast.walk(ast.parse(code)) if isinstance(each, ast.Name)}
    variables = _unshadowing([*inputs, *(node.name for node in graph.nodes)], needed)

    def listed(arguments: Sequence[Argument]) -> str:
        return ", ".join(variables.get(each) or _constant(each) for each in arguments)

    def call(node: Node) -> str:
        code = f"{node.function}({listed(node.arguments)})"
        is_ours = graph.schema.functions[node.function].shipped
        return code if is_ours else _CONVERSIONS.get(node.type, "{}").format(code)

    lines = [f"{variables[name]} = {code}" for name, code in inputs.items()]
    lines += [f"{variables[node.name]} = {call(node)}" for node in graph.nodes]
    lines.append(f"return ACTIONS[argmax({listed(graph.outputs)})]")
    return "\n\n\n".join(
        [
            standalone([*called, argmax, *helpers], names),
            f"ACTIONS = {literal_text(env_actions)}  # {', '.join(graph.schema.actions)}",
            "\n    ".join(["def act(observation):", *lines]),
        ]
    )


def _unshadowing(names: Sequence[str], needed: set[str]) -> dict[Argument, str]:
    """A policy may name a node after a function; Python may not."""
    taken = {*names, *needed}
    variables: dict[Argument, str] = {name: name for name in names}
    for name in names:
        while name in needed and variables[name] in taken:
            variables[name] += "_"
        taken.add(variables[name])
    return variables


def _constant(value: Argument) -> str:
    return 'float("nan")' if value != value else repr(value)
