"""Policies for Gymnasium tasks as standalone Python."""

import gymnasium
import numpy as np

from deap_xai.core.individual import Individual
from deap_xai.core.source import literal_text
from deap_xai.mage import Graph
from deap_xai.report.export_graph import graph_code
from deap_xai.report.standalone import standalone
from deap_xai.rules.model import Best, RuleList
from deap_xai.tasks.gym.rule_code import RuleCode
from deap_xai.tasks.gym.task import GymTask


def export_gym(task: GymTask, program: Individual) -> str:
    """`act(observation)` and `make_env()`."""
    if isinstance(program, Graph):
        return f"{_graph_code(task, program)}\n\n\n{_make_env(task)}"
    assert isinstance(program, RuleList)
    actions = dict(zip(map(str.upper, task.actions), task.env_actions, strict=True))
    used = {atom.name for atom in program.atoms()}
    functions = [function for name, function in task.functions.items() if name in used]
    head = standalone(functions, actions | {"gymnasium": gymnasium})
    listed = any(isinstance(action, Best) for action in program.actions)
    parts = [head, *[f"ACTIONS = [{', '.join(actions)}]"] * listed]
    return "\n\n\n".join([*parts, RuleCode(task.observed).act(program), _make_env(task)])


def _graph_code(task: GymTask, graph: Graph) -> str:
    functions = [function for name, function in task.functions.items() if name in graph.reads]
    inputs = {each.name: each.code for each in task.graph_inputs}
    return graph_code(
        graph, inputs, task.env_actions, functions, {"gymnasium": gymnasium, "np": np}
    )


def _make_env(task: GymTask) -> str:
    arguments = [literal_text(task.name), f"max_episode_steps={task.options.max_steps}"]
    arguments += [f"**{literal_text(task.options.kwargs)}"] * bool(task.options.kwargs)
    lines = ["def make_env():", f"return gymnasium.make({', '.join(arguments)})"]
    if not task.module.startswith("gymnasium."):
        lines.insert(1, "# Import the module that registers this environment first.")
    return "\n    ".join(lines)
