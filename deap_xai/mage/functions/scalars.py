"""Functions from numbers to a number. Results stay within 1000 of 0, and NaN passes through."""

import math

from deap_xai.mage.library import from_paper


def clamp(value: float, low: float = -1000.0, high: float = 1000.0) -> float:
    return low if value < low else high if value > high else value


@from_paper("identity_float")
def same(value: float) -> float:
    """The number, unchanged."""
    return clamp(value)


@from_paper("ret_1")
def one() -> float:
    """1."""
    return 1.0


@from_paper("pi_")
def pi() -> float:
    """3.14159..."""
    return math.pi


@from_paper("number_sum")
def add(a: float, b: float) -> float:
    """a + b."""
    return clamp(a + b)


@from_paper("number_minus")
def subtract(a: float, b: float) -> float:
    """a - b."""
    return clamp(a - b)


@from_paper("number_mult")
def multiply(a: float, b: float) -> float:
    """a times b."""
    return clamp(a * b)


@from_paper("number_div")
def divide(a: float, b: float) -> float:
    """a / b; 0 if b is 0."""
    return clamp(a / b) if b else 0.0


@from_paper("safe_div")
def safe_divide(a: float, b: float) -> float:
    """The same as divide: the paper's library holds both."""
    return divide(a, b)


@from_paper("modulo")
def modulo(a: float, b: float) -> float:
    """The remainder of a / b, with the sign of a; NaN if b is 0."""
    return clamp(math.fmod(a, b)) if b and not math.isinf(a) else math.nan


@from_paper("power_of")
def power(a: float, b: float) -> float:
    """a to the power of b; 0 for a negative a with a fractional b."""
    try:
        return clamp(math.pow(a, b))
    except OverflowError:
        return -1000.0 if a < 0 and b % 2 == 1 else 1000.0
    except ValueError:
        return 0.0 if a else 1000.0


@from_paper("exp_")
def exp(value: float) -> float:
    """e to the power of the number."""
    return clamp(math.exp(clamp(value, -math.inf, 7.0)))


@from_paper("log_")
def log(value: float) -> float:
    """The natural logarithm of the number, taken as at least 1e-10."""
    return clamp(math.log(clamp(value, 1e-10, math.inf)))


@from_paper("log10_")
def log10(value: float) -> float:
    """The logarithm to base 10 of the number, taken as at least 1e-10."""
    return clamp(math.log10(clamp(value, 1e-10, math.inf)))


@from_paper("is_gt")
def is_greater(a: float, b: float) -> float:
    """1 if a > b, else 0."""
    return float(a > b)


@from_paper("is_lt")
def is_less(a: float, b: float) -> float:
    """1 if a < b, else 0."""
    return float(a < b)


@from_paper("is_eq_to")
def is_equal(a: float, b: float) -> float:
    """1 if a equals b, else 0."""
    return float(a == b)


@from_paper("not")
def is_false(value: float) -> float:
    """1 if the number is 0.5 or less, else 0."""
    return float(value <= 0.5)


@from_paper("if_else_muxplexer")
def choose(test: float, a: float, b: float) -> float:
    """a if the test is above 0, else b."""
    return clamp(a if test > 0 else b)
