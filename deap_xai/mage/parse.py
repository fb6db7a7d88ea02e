"""Reads the text form of a graph."""

import ast
import math
from itertools import count

from deap_xai.core.errors import UserError, unknown
from deap_xai.core.source import Source
from deap_xai.mage.genome import Argument
from deap_xai.mage.graph import Builder, Graph, output_names
from deap_xai.mage.schema import Schema
from deap_xai.mage.sums import SUM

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
        self.schema = schema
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
            case ast.Assign(targets=[ast.Name(name)], value=ast.BinOp() as terms):
                self.weighted_sum(name, terms)
            case _:
                raise UserError(
                    "each line of a graph reads: name = function(arguments), or a weighted sum"
                )

    def finish(self, statement: ast.stmt | None) -> Graph:
        match statement:
            case ast.Assign(value=ast.Call(func=ast.Name("joystick"))):
                self.builder.joystick, ending, kind = True, "joystick", "axis"
            case _:
                ending, kind = "argmax", "action"
        names = output_names(self.schema, self.builder.joystick)
        form = f"action = {ending}({', '.join(f'{name}=...' for name in names)})"
        match statement:
            case ast.Assign(
                targets=[ast.Name("action")],
                value=ast.Call(func=ast.Name("argmax" | "joystick"), args=[], keywords=keywords),
            ):
                for keyword in keywords:
                    if keyword.arg not in names:
                        raise UserError(unknown(kind, keyword.arg or "**", names))
                if tuple(keyword.arg for keyword in keywords) != names:
                    raise UserError(f"list every {kind} in this order, which breaks ties: {form}")
                outputs = [self.argument(keyword.value) for keyword in keywords]
                return self.builder.graph(outputs, unnamed=self.nested)
        raise UserError(f"a graph ends with: {form}")

    def call(self, name: str, call: ast.Call) -> None:
        if not isinstance(call.func, ast.Name) or call.keywords:
            raise UserError("call a function by its name, with positional arguments")
        self.builder.add(name, call.func.id, [self.argument(each) for each in call.args])

    def weighted_sum(self, name: str, expression: ast.expr) -> None:
        signed: list[tuple[bool, ast.expr]] = []
        while isinstance(expression, ast.BinOp) and isinstance(expression.op, ast.Add | ast.Sub):
            signed.append((isinstance(expression.op, ast.Sub), expression.right))
            expression = expression.left
        terms: list[Argument] = []
        constants: list[Argument] = []
        for is_taken, term in reversed([*signed, (False, expression)]):
            match term:
                case ast.BinOp(weight, ast.Mult(), number):
                    factors = [self.argument(weight), self.argument(number)]
                case ast.UnaryOp(ast.USub(), ast.Name() | ast.Call() as number):
                    factors = [-1.0, self.argument(number)]
                case _:
                    factors = [1.0, self.argument(term)]
                    factors = factors[1:] if isinstance(factors[1], float) else factors
            if is_taken:
                if not isinstance(factors[0], float):
                    raise UserError("write the weight first, as in 0.5 * speed")
                factors[0] = -factors[0]
            (terms if len(factors) == 2 else constants).extend(factors)
        if len(constants) > 1:
            raise UserError("a weighted sum has one constant at most")
        self.builder.add(name, SUM.name, [*terms, *(constants or [0.0])])

    def argument(self, expression: ast.expr) -> Argument:
        match expression:
            case ast.Name(name):
                return math.nan if name == "nan" else name
            case ast.Call() | ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult()):
                name = next(self.fresh)
                self.nested.append(name)
                if isinstance(expression, ast.Call):
                    self.call(name, expression)
                else:
                    self.weighted_sum(name, expression)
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
