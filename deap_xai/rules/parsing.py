"""Reads the text of a rule list."""

import ast
from dataclasses import dataclass

from deap_xai.core.errors import OWN_CODE, unknown
from deap_xai.core.source import Source
from deap_xai.rules.model import (
    MOVE,
    Action,
    Atom,
    Best,
    Comparison,
    Entry,
    Flag,
    RuleList,
    Sum,
    Term,
    Test,
)
from deap_xai.rules.vocabulary import Vocabulary

MAX_ENTRIES = 500
MAX_TERMS = 50
MAX_FORMULAS = 16
_OPERATORS = {ast.Lt: "<", ast.Gt: ">", ast.Eq: "==", ast.NotEq: "!="}


def read_rules(source: Source, vocabulary: Vocabulary) -> RuleList:
    """The rule list in `source`, or an error that gives the line."""
    reader = _Reader(source, vocabulary)
    entries: list[Entry] = []
    statement = reader.only(source.body)
    while isinstance(statement, ast.If):
        if len(entries) == MAX_ENTRIES:
            raise source.error(statement, f"a rule list has at most {MAX_ENTRIES} entries")
        if not statement.orelse:
            raise source.error(statement, "the last entry needs an else: with a default action")
        clauses = tuple(
            tuple(map(reader.test, _operands(clause, ast.And)))
            for clause in _operands(statement.test, ast.Or)
        )
        entries.append(Entry(clauses, reader.action(reader.only(statement.body))))
        statement = reader.only(statement.orelse)
    rules = RuleList(entries, reader.action(statement))
    if sum(isinstance(action, Best) for action in rules.actions) > MAX_FORMULAS:
        raise source.error(statement, f"a rule list uses best(...) at most {MAX_FORMULAS} times")
    return rules


def _operands(node: ast.expr, operator: type[ast.boolop]) -> list[ast.expr]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, operator):
        return [operand for value in node.values for operand in _operands(value, operator)]
    return [node]


@dataclass(frozen=True)
class _Reader:
    source: Source
    vocabulary: Vocabulary

    def only(self, block: list[ast.stmt]) -> ast.stmt:
        if len(block) != 1:
            message = "expected one if/elif/else chain, with one `action = ...` in each branch"
            raise self.source.error(block[1] if block else None, message)
        return block[0]

    def action(self, statement: ast.stmt) -> Action:
        match statement:
            case ast.Assign(targets=[ast.Name("action")], value=ast.Call(ast.Name("best")) as call):
                return self.best(call)
            case ast.Assign(targets=[ast.Name("action")], value=value):
                return self.action_name(value, self.vocabulary.actions)
        raise self.source.error(statement, "expected `action = ...`")

    def action_name(self, node: ast.expr, known: tuple[str, ...]) -> str:
        if not isinstance(node, ast.Name):
            raise self.source.error(node, f"expected an action, unquoted, such as {known[0]}")
        if node.id not in known:
            raise self.source.error(node, unknown("action", node.id, known))
        return node.id

    def best(self, call: ast.Call) -> Best:
        lookahead = 0
        match call.args, call.keywords:
            case [formula], []:
                pass
            case [formula], [ast.keyword("lookahead", ast.Constant(int() as lookahead))]:
                pass
            case _:
                raise self.source.error(call, "write best(formula) or best(formula, lookahead=1)")
        if lookahead > self.vocabulary.max_lookahead:
            limit = self.vocabulary.max_lookahead
            raise self.source.error(call, f"lookahead is at most {limit} on this task")
        return Best(self.sum(formula, (*self.vocabulary.actions, MOVE)), int(lookahead))

    def test(self, node: ast.expr) -> Test:
        negated = False
        while isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node, negated = node.operand, not negated
        actions = self.vocabulary.actions
        match node:
            case ast.BoolOp():
                message = "a condition is `or`s of `and`s of tests; multiply these brackets out"
                raise self.source.error(node, message)
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as op], [ast.Constant(bool() as truth)]):
                return self.flag(left, negated ^ (isinstance(op, ast.Eq) != truth))
            case ast.Compare(left, [op], [right]) if type(op) in _OPERATORS:
                operator = _OPERATORS[type(op)]
                return Comparison(
                    self.sum(left, actions), operator, self.sum(right, actions), negated
                )
            case ast.Compare(ops=[_]):
                message = "compare with <, >, == or !=; for `a >= b` write `not a < b`"
                raise self.source.error(node, message)
            case ast.Compare():
                raise self.source.error(node, "split a chained comparison in two with `and`")
        return self.flag(node, negated)

    def flag(self, node: ast.expr, negated: bool) -> Flag:
        atom = self.atom(node, self.vocabulary.actions)
        if not self.vocabulary.by_signature[atom.name, len(atom.arguments)].boolean:
            raise self.source.error(node, f"{atom.name} is a number; compare it with something")
        return Flag(atom, negated)

    def sum(self, node: ast.expr, actions: tuple[str, ...]) -> Sum:
        terms = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            terms.append(self.term(node.right, isinstance(node.op, ast.Sub), actions))
            if len(terms) == MAX_TERMS:
                raise self.source.error(node, f"a sum has at most {MAX_TERMS} terms")
            node = node.left
        return (self.term(node, False, actions), *reversed(terms))

    def term(self, node: ast.expr, minus: bool, actions: tuple[str, ...]) -> Term:
        factors = [node]
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            factors = [node.left, node.right]
        numbers, atoms = [], []
        for factor in factors:
            while isinstance(factor, ast.UnaryOp) and isinstance(factor.op, ast.USub | ast.UAdd):
                minus ^= isinstance(factor.op, ast.USub)
                factor = factor.operand
            if isinstance(factor, ast.Constant):
                numbers.append(self.number(factor))
            else:
                atoms.append(self.atom(factor, actions))
        if len(numbers) > 1 or len(atoms) > 1:
            raise self.source.error(node, "a term is a number, a property, or number * property")
        weight = numbers[0] if numbers else 1.0
        return Term(-weight if minus else weight, atoms[0] if atoms else None)

    def number(self, node: ast.Constant) -> float:
        value, decimals = node.value, self.vocabulary.decimals
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise self.source.error(node, f"expected a number, not {value!r:.40}")
        if value > self.vocabulary.max_weight:
            raise self.source.error(node, f"a number is at most {self.vocabulary.max_weight:g}")
        if decimals is not None and round(value, decimals) != value:
            message = f"{value} has over {decimals} decimal places; scale the whole sum up"
            raise self.source.error(node, message)
        return float(value)

    def atom(self, node: ast.expr, actions: tuple[str, ...]) -> Atom:
        arguments: list[ast.expr] = []
        match node:
            case ast.Name(name):
                pass
            case ast.Call(ast.Name(name), arguments, []):
                pass
            case _:
                message = "expected a property; sums are written 2 * a - b + 1, without brackets"
                raise self.source.error(node, message)
        if name not in self.vocabulary.names:
            message = unknown("property", name, self.vocabulary.names)
            raise self.source.error(node, f"{message} ({OWN_CODE})")
        if (name, len(arguments)) not in self.vocabulary.by_signature:
            arities = [str(arity) for known, arity in self.vocabulary.by_signature if known == name]
            message = f"{name} takes {' or '.join(arities)} action(s), not {len(arguments)}"
            raise self.source.error(node, message)
        return Atom(name, tuple(self.action_name(argument, actions) for argument in arguments))
