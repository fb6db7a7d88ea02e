import os
import subprocess
import sys

import pytest

from deap_xai.study.fingerprint import fingerprint

CODE = """
import functools, logging
import numpy as np
from random import choice

RATE = 0.5
NAMES = {"a", "b", "c"}
TABLE = np.arange(3)
log = logging.getLogger("mine")

@functools.cache
def helper(x):
    return x + 1

class Picker:
    depth = 2
    def __init__(self, k):
        self.k = k
    def __call__(self, items):
        return choice(items[:self.k])

def make(step):
    def operator(x, scale=1):
        log.info("%s", [name for name in NAMES])
        return helper(x) * RATE * step + TABLE[0] + PICKER([x]) + np.sin(x) + operator(x)
    return operator

PICKER = Picker(3)
subject = functools.partial(make(7), scale=4)
"""


def of(code):
    scope = {"__name__": "__main__"}
    exec(compile(code, "mine.py", "exec"), scope)
    return fingerprint(scope["subject"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.5", "0.6"),
        ('"c"', '"d"'),
        ("arange(3)", "arange(4)"),
        ("x + 1", "x - 1"),
        ("depth = 2", "depth = 3"),
        ("[:self.k]", "[self.k:]"),
        ("Picker(3)", "Picker(2)"),
        ("make(7)", "make(8)"),
        ("scale=4", "scale=5"),
        ("scale=1", "scale=2"),
        ("np.sin", "np.cos"),
    ],
)
def test_a_change_to_anything_that_is_used_shows(old, new):
    assert of(CODE.replace(old, new)) != of(CODE)


def test_comments_layout_and_other_code_do_not():
    assert of(f"# A comment.\n\ndef unused(): pass\n{CODE.replace('x + 1', '(x+1)')}") == of(CODE)


def test_it_is_the_same_in_another_process():
    ending = "from deap_xai.study.fingerprint import fingerprint; print(fingerprint(subject))"
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", CODE + ending], env=environment)
    assert printed.decode().strip() == of(CODE)
