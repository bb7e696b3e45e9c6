"""Parameters: their values, `${expressions}` and constraints, and the combinations of a variation file."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import product
from typing import Any

from farm.core.errors import InputError, suggest
from farm.driving.formats.road_files.openscenario.nodes import Node

MAX_COMBINATIONS = 200_000
_MAX_EXPRESSION = 1000
_OPERATORS: dict[Any, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: math.remainder,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.And: lambda *values: all(values),
    ast.Or: lambda *values: any(values),
    "round": round,
    **{name: getattr(math, name) for name in ("floor", "ceil", "sqrt", "pow")},
}
_RULES = {
    **{"equalTo": operator.eq, "notEqualTo": operator.ne, "greaterThan": operator.gt},
    **{"greaterOrEqual": operator.ge, "lessThan": operator.lt, "lessOrEqual": operator.le},
}


class BrokenConstraint(InputError):
    """The parameters' values are not allowed together."""


class Scope(dict[str, Any]):
    """The parameters' values, through which a scenario's attributes are read."""

    @classmethod
    def of(cls, owner: Node, given: Mapping[str, Any]) -> "Scope":
        """The values that an element declares, with some given in their place."""
        scope, declarations = cls(), owner.all("ParameterDeclarations/ParameterDeclaration")
        for node in declarations:
            name, kind, default = node.text("name"), node.text("parameterType"), scope.value(node, "value")
            scope[name] = _typed(node, default if given.get(name) is None else given[name], kind)
        if unknown := sorted(given.keys() - scope.keys()):
            raise owner.error(f"It has no parameter '{unknown[0]:.60}'. {suggest(unknown[0], scope)}")
        holds = [(node, scope._meets_constraints(node)) for node in declarations]
        for node, name in ((node, node.text("name")) for node, is_met in holds if not is_met):
            raise BrokenConstraint(str(node.error(f"{name} is {scope[name]}, which breaks its constraints.")))
        return scope

    def value(self, node: Node, name: str, default: str | None = None) -> Any:
        """An attribute, with any parameter or expression worked out."""
        text = node.text(name, default).strip()
        try:
            if text.startswith("${") and text.endswith("}"):
                return self._evaluate(_parsed(text[2:-1]))
            return self[text[1:]] if text.startswith("$") else text
        except KeyError as error:
            raise node.error(f"{name} uses {error.args[0]!s:.60}, which is not declared.") from None
        except (SyntaxError, ArithmeticError, ValueError, TypeError, RecursionError) as error:
            raise node.error(f"{name}: {text:.80} can't be worked out ({error}).") from None

    def number(self, node: Node, name: str, default: str | None = None) -> float:
        """An attribute that must be a finite number."""
        return _typed(node, self.value(node, name, default), "double")

    def whole(self, node: Node, name: str) -> int:
        """An attribute that must be a whole number."""
        return _typed(node, self.value(node, name), "integer")

    def among(self, node: Node, name: str, *allowed: str, default: str | None = None) -> str:
        """An attribute of which the farm drives only some values."""
        value = self.value(node, name, default)
        word = {"True": "true", "False": "false"}.get(str(value), str(value))
        if word not in allowed:
            raise node.refusal(f'{name}="{word:.60}"')
        return word

    def _meets_constraints(self, declaration: Node) -> bool:
        """All of a group must hold, in any group."""
        value, groups = self[declaration.text("name")], declaration.all("ConstraintGroup")
        met = [all([self._meets(value, node) for node in group.all("ValueConstraint")]) for group in groups]  # noqa: C419
        return any(met) or not groups

    def _meets(self, value: Any, node: Node) -> bool:
        rule, limit = _RULES[self.among(node, "rule", *_RULES)], self.value(node, "value")
        try:
            return rule(round(float(value), 9), round(float(limit), 9))
        except ValueError:
            return rule(str(value).lower(), str(limit).lower())

    def _evaluate(self, tree: ast.expr) -> Any:
        match tree:
            case ast.Constant(str(name)):
                return float(value) if isinstance(value := self[name], str) else value
            case ast.Constant(int() | float() as value):
                return float(value)
            case ast.Name("true" | "false" as word):
                return word == "true"
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self._evaluate(operand))
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self._evaluate(left), self._evaluate(right))
            case ast.BoolOp(op, operands):
                return _OPERATORS[type(op)](*map(self._evaluate, operands))
            case ast.Call(ast.Name(function), operands, []) if function in _OPERATORS:
                return _OPERATORS[function](*map(self._evaluate, operands))
        raise SyntaxError(f"{ast.unparse(tree):.40} is no arithmetic")


def combinations(distribution: Node) -> Iterator[dict[str, Any]]:
    """Every combination of a variation file's values. They are counted before any is made."""
    axes = [_axis(node) for node in distribution.one("Deterministic").all()]
    if (count := math.prod(map(len, axes))) > MAX_COMBINATIONS:
        raise distribution.error(f"It has {count:,} combinations; the limit is {MAX_COMBINATIONS:,}.")
    return ({name: value for part in parts for name, value in part.items()} for parts in product(*axes))


def _axis(node: Node) -> list[dict[str, Any]]:
    if node.tag == "DeterministicMultiParameterDistribution":
        return [
            {one.text("parameterRef"): one.text("value") for one in values.all("ParameterAssignment")}
            for values in node.one("ValueSetDistribution").all("ParameterValueSet")
        ]
    if node.tag != "DeterministicSingleParameterDistribution":
        raise node.refusal()
    name, plain = node.text("parameterName"), Scope()
    if values := node.find("DistributionSet"):
        return [{name: element.text("value")} for element in values.all("Element")]
    span = node.one("DistributionRange")
    step, limits = plain.number(span, "stepWidth"), span.one("Range")
    low, high = plain.number(limits, "lowerLimit"), plain.number(limits, "upperLimit")
    if not (step > 0 and 0 <= (high - low) / step <= MAX_COMBINATIONS):
        raise span.error(f"The range needs 1 to {MAX_COMBINATIONS:,} steps upwards.")
    return [{name: round(low + count * step, 10)} for count in range(int((high - low) / step + 1e-9) + 1)]


@lru_cache(maxsize=4096)
def _parsed(text: str) -> ast.expr:
    """As a Python expression in which a string stands for a parameter. It is never run."""
    if len(text) > _MAX_EXPRESSION:
        raise SyntaxError(f"it has over {_MAX_EXPRESSION} characters")
    return ast.parse(re.sub(r"\$(\w+)", r"'\1'", text).strip(), mode="eval").body


def _typed(node: Node, value: Any, kind: str) -> Any:
    if kind in ("string", "dateTime"):
        return f"{value:g}" if isinstance(value, float) else str(value)
    if kind == "boolean":
        return str(value).lower() in ("true", "1")
    try:
        number = float(value)
    except ValueError:
        number = math.nan
    if not (math.isfinite(number) and (kind == "double" or number.is_integer())):
        raise node.error(f"{value!r:.60} is not a {'number' if kind == 'double' else 'whole number'}.")
    return number if kind == "double" else int(number)
