"""Reads the text form of a graph."""

import ast
import math
from itertools import count

from deap_xai.core.errors import UserError, unknown
from deap_xai.core.source import Source
from deap_xai.mage.genome import Argument
from deap_xai.mage.graph import Builder, Graph
from deap_xai.mage.schema import Schema

_LARGEST_COORDINATE = 10**9


def parse_graph(source: Source | str, schema: Schema) -> Graph:
    """The graph that `source` spells out: the inverse of `str(graph)`."""
    if isinstance(source, str):
        source = Source.parse(source)
    reader = _Reader(schema, source)
    statement = None
    try:
        for statement in source.body[:-1]:
            reader.define(statement)
        statement = source.body[-1] if source.body else None
        return reader.finish(statement)
    except UserError as error:
        raise source.error(statement, str(error)) from None


class _Reader:
    def __init__(self, schema: Schema, source: Source) -> None:
        self.actions = schema.actions
        self.builder = Builder(schema)
        names = (node for statement in source.body for node in ast.walk(statement))
        taken = {node.id for node in names if isinstance(node, ast.Name)} | schema.inputs.keys()
        self.fresh = (name for number in count() if (name := f"_{number}") not in taken)
        self.nested: list[str] = []

    def define(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets=[ast.Name("action")]):
                raise UserError("a graph sets its action once, on its last line")
            case ast.Assign(targets=[ast.Name(name)], value=ast.Call() as call):
                self.call(name, call)
            case _:
                raise UserError("each line of a graph reads: name = function(arguments)")

    def finish(self, statement: ast.stmt | None) -> Graph:
        form = f"action = argmax({', '.join(f'{action}=...' for action in self.actions)})"
        match statement:
            case ast.Assign(
                targets=[ast.Name("action")],
                value=ast.Call(func=ast.Name("argmax"), args=[], keywords=keywords),
            ):
                for keyword in keywords:
                    if keyword.arg not in self.actions:
                        raise UserError(unknown("action", keyword.arg or "**", self.actions))
                if tuple(keyword.arg for keyword in keywords) != self.actions:
                    raise UserError(f"list every action in this order, which breaks ties: {form}")
                outputs = [self.argument(keyword.value) for keyword in keywords]
                return self.builder.graph(outputs, unnamed=self.nested)
        raise UserError(f"a graph ends with: {form}")

    def call(self, name: str, call: ast.Call) -> None:
        if not isinstance(call.func, ast.Name) or call.keywords:
            raise UserError("call a function by its name, with positional arguments")
        self.builder.add(name, call.func.id, [self.argument(each) for each in call.args])

    def argument(self, expression: ast.expr) -> Argument:
        match expression:
            case ast.Name(name):
                return math.nan if name == "nan" else name
            case ast.Call():
                name = next(self.fresh)
                self.nested.append(name)
                self.call(name, expression)
                return name
            case ast.Tuple(elts=[first, second]):
                row, column = _number(first), _number(second)
                if row % 1 or column % 1 or max(abs(row), abs(column)) > _LARGEST_COORDINATE:
                    raise UserError("a point is two whole numbers of up to nine digits")
                return int(row), int(column)
        return _number(expression)


def _number(expression: ast.expr) -> float:
    match expression:
        case ast.Constant(value=int() | float() as value):
            sign = 1.0
        case ast.UnaryOp(ast.USub(), ast.Constant(value=int() | float() as value)):
            sign = -1.0
        case _:
            raise UserError("an argument is a name, a number, a point such as (3, 4), or a call")
    if value > 1e308:
        raise UserError("this number is too large")
    return sign * value
