"""MAGE graphs: typed Cartesian genetic programs (De La Torre et al., 2025), for any task."""

from deap_xai.mage.draw import to_dot, to_networkx
from deap_xai.mage.entropy import entropy_bonus, return_with_entropy
from deap_xai.mage.genome import Node
from deap_xai.mage.graph import Graph
from deap_xai.mage.library import Function, Image, Place, Point, graph_function
from deap_xai.mage.parse import parse_graph
from deap_xai.mage.run import argmax, node_values, outputs_varying, step_function
from deap_xai.mage.schema import Schema
from deap_xai.mage.variation import mutate_constant, mutate_node, random_graph

__all__ = [
    "Function",
    "Graph",
    "Image",
    "Node",
    "Place",
    "Point",
    "Schema",
    "argmax",
    "entropy_bonus",
    "graph_function",
    "mutate_constant",
    "mutate_node",
    "node_values",
    "outputs_varying",
    "parse_graph",
    "random_graph",
    "return_with_entropy",
    "step_function",
    "to_dot",
    "to_networkx",
]
