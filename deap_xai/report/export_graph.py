"""MAGE graphs as standalone Python."""

import ast
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from deap_xai.core.source import literal_text
from deap_xai.mage.genome import Argument, Node
from deap_xai.mage.graph import Graph
from deap_xai.mage.joystick import joystick, pushes
from deap_xai.mage.library import PLACE, POINT, SCALAR
from deap_xai.mage.run import argmax
from deap_xai.mage.sums import is_plain_sum, sum_text
from deap_xai.report.standalone import standalone
from deap_xai.tasks.atari.background import background_image
from deap_xai.tasks.atari.protocol import action_names, atari_env
from deap_xai.tasks.atari.task import FRAMES, LAST_PUSH, Atari

_CONVERSIONS = {SCALAR: "float({})", POINT: "tuple(map(int, {}))", PLACE: "tuple(map(float, {}))"}
"""As in play: a user's function may return NumPy's integers, which wrap around."""
_OWN_NAMES = {"argmax", "float", "int", "map", "tuple", "observation", "ACTIONS"}
_OWN_NAMES |= {"joystick", "PUSHES"}


def export_graph(task: Atari, graph: Graph) -> str:
    """`act(observation)` and `make_env()` for an Atari game."""
    top, bottom, left, right = task.options.crop
    inputs = {
        name: f"observation[{index}][{top}:{bottom}, {left}:{right}]"
        for index, name in enumerate(FRAMES)
    }
    game, options = literal_text(task.name), task.options
    helpers: list[Callable[..., Any]] = [atari_env]
    constants = []
    if options.background:
        inputs["background"] = "BACKGROUND"
        inputs |= {
            name: f"float(LAST_PUSH[previous_action][{i}])" for i, name in enumerate(LAST_PUSH)
        }
    if options.background and "background" in graph.reads:
        lines = "".join(f"    {literal_text(line)},\n" for line in options.background)
        crop = f"[{top}:{bottom}, {left}:{right}]"
        constants.append(f"BACKGROUND = background_image([\n{lines}]){crop}")
        helpers.append(background_image)
    parameters = "observation"
    if options.background and graph.reads.intersection(LAST_PUSH):
        constants.append(f"LAST_PUSH = {pushes(action_names(task.name))}  # up, right, fire")
        parameters += ", previous_action"
    code = graph_code(graph, inputs, task.env_actions, helpers, None, constants, parameters)
    arguments = f"{game}, {options.sticky}, {options.max_frames}, render_mode"
    make_env = f"def make_env(render_mode=None):\n    return atari_env({arguments})"
    return f"{code}\n\n\n{make_env}"


def graph_code(
    graph: Graph,
    inputs: Mapping[str, str],
    env_actions: Sequence[Any],
    helpers: Sequence[Callable[..., Any]] = (),
    names: Mapping[str, Any] | None = None,
    constants: Sequence[str] = (),
    parameters: str = "observation",
) -> str:
    """`act(observation)`, after copies of all that it calls.

    Args:
        graph: The program.
        inputs: For each input, the code that takes it from `observation`.
        env_actions: What the environment calls each of the graph's actions.
        helpers: Further plain functions to copy, such as those that `inputs` call.
        names: Further modules and constants to define.
        constants: Statements that come after the helpers.
        parameters: Those of `act`.
    """
    calls = (node for node in graph.nodes if not is_plain_sum(node.function, node.arguments))
    called = dict.fromkeys(graph.schema.functions[node.function].plain for node in calls)
    inputs = {name: code for name, code in inputs.items() if name in graph.reads}
    needed = _OWN_NAMES | {node.function for node in graph.nodes}
    for code in inputs.values():
        needed |= {each.id for each in ast.walk(ast.parse(code)) if isinstance(each, ast.Name)}
    variables = _unshadowing([*inputs, *(node.name for node in graph.nodes)], needed)

    def text(argument: Argument) -> str:
        return variables.get(argument) or _constant(argument)

    def call(node: Node) -> str:
        if is_plain_sum(node.function, node.arguments):
            return sum_text(node.arguments, text, indent="    ")
        code = f"{node.function}({', '.join(map(text, node.arguments))})"
        is_ours = graph.schema.functions[node.function].shipped
        return code if is_ours else _CONVERSIONS.get(node.type, "{}").format(code)

    lines = [f"{variables[name]} = {code}" for name, code in inputs.items()]
    lines += [f"{variables[node.name]} = {call(node)}" for node in graph.nodes]
    outputs = list(map(text, graph.outputs))
    tables = [f"ACTIONS = {literal_text(env_actions)}  # {', '.join(graph.schema.actions)}"]
    if graph.joystick:
        outputs = ["PUSHES", *map("=".join, zip(graph.output_names, outputs, strict=True))]
        tables.append(f"PUSHES = {pushes(graph.schema.actions)}  # Of each of ACTIONS.")
    lines.append(f"return ACTIONS[{graph.ending}({', '.join(outputs)})]")
    return "\n\n\n".join(
        [
            standalone([*called, joystick if graph.joystick else argmax, *helpers], names),
            "\n".join([*constants, *tables]),
            "\n    ".join([f"def act({parameters}):", *lines]),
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
