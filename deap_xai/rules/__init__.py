"""Rule lists: ordered if/else policies over named properties, and their DEAP operators."""

from deap_xai.rules.contests import add_contest, swap_property
from deap_xai.rules.language import Language
from deap_xai.rules.model import Atom, Best, Comparison, Entry, Flag, RuleList, Term
from deap_xai.rules.operators import (
    add_entry,
    align,
    change_value,
    crossover,
    drop_part,
    first_direction,
    increment,
    reorder,
    replace_test,
    resize,
    rotate,
    swap_field,
)
from deap_xai.rules.tuning import add_term, blend, drop_term, swap_term, tune

__all__ = [
    "Atom",
    "Best",
    "Comparison",
    "Entry",
    "Flag",
    "Language",
    "RuleList",
    "Term",
    "add_contest",
    "add_entry",
    "add_term",
    "align",
    "blend",
    "change_value",
    "crossover",
    "drop_part",
    "drop_term",
    "first_direction",
    "increment",
    "reorder",
    "replace_test",
    "resize",
    "rotate",
    "swap_field",
    "swap_property",
    "swap_term",
    "tune",
]
