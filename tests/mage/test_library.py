"""Users' own functions and types."""

from typing import NewType

import numpy as np
import pytest

from deap_xai.core.errors import UserError
from deap_xai.core.seeds import seeded
from deap_xai.mage import (
    Image,
    Point,
    Schema,
    graph_function,
    mutate_node,
    parse_graph,
    step_function,
)
from tests.mage.samples import NUMBERS, frames_for, graph_for

pytestmark = pytest.mark.usefixtures("registry")
Profile = NewType("Profile", np.ndarray)
Peak = NewType("Peak", list)


def evolved_functions(schema, inputs):
    graph, seen = graph_for(0, schema), set()
    with seeded(0):
        for _ in range(300):
            mutate_node(graph)
            assert step_function(graph)(*inputs) in (0, 1)
            seen |= {node.function for node in graph.nodes}
    return seen


def test_new_types_get_chromosomes():
    @graph_function
    def row_profile(image: Image) -> Profile:
        return image.mean(axis=1)

    @graph_function
    def peak(profile: Profile) -> Peak:
        return [profile.argmax()]

    @graph_function
    def place(found: Peak, shift: float = 0.0) -> float:
        return found[0] + shift

    library = ["row_profile", "peak", "place", "add", "erode"]
    schema = Schema({"view": Image}, ["a", "b"], library=library, columns=10)
    assert graph_for(0, schema).genome.types == ("image", "peak", "profile", "scalar")
    assert evolved_functions(schema, frames_for(0, 1)) == set(library)


def test_a_type_with_inputs_but_no_functions():
    schema = Schema({"ball": Point, "me": Point}, ["a", "b"], library=["row_gap", "add"])
    assert evolved_functions(schema, [(1, 2), (3, 4)]) == {"row_gap", "add"}


def test_a_task_without_images_goes_without_their_functions():
    assert "add" in NUMBERS.library and not {"erode", "mean_grey", "distance"} & set(
        NUMBERS.library
    )
    with pytest.raises(UserError, match="erode needs the type 'image'"):
        NUMBERS.replace(library=["add", "erode"])


def test_an_unreachable_type_is_named():
    @graph_function
    def height(found: Peak) -> float:
        return 0.0

    with pytest.raises(UserError, match="height needs the type 'peak'"):
        Schema({"view": Image}, ["a", "b"])


def divides(image: Image) -> Image:
    return image // (1 // 0)


def scribbles(image: Image) -> Image:
    image[0] = 0
    return image


def crops(image: Image) -> Image:
    return image[1:]


def forgets(image: Image) -> Image:
    pass


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (divides, r"divides\(<uint8 array.*ZeroDivisionError at .*test_library.py"),
        (scribbles, "read-only"),
        (crops, "crops must return .* same size"),
        (forgets, "forgets must return .* not None"),
    ],
)
def test_a_failing_function_is_reported(function, message):
    graph_function(function)
    schema = Schema({"view": Image}, ["a", "b"])
    graph = parse_graph(f"action = argmax(a=mean_grey({function.__name__}(view)), b=0)", schema)
    with pytest.raises(UserError, match=message):
        step_function(graph)(*frames_for(0, 1))


def test_bad_definitions_are_refused():
    def bare(image) -> float: ...
    def erode(image: Image) -> Image: ...
    def counts(times: int) -> float: ...
    def round(value: float) -> float: ...
    def weighted_sum(value: float) -> float: ...

    for function, message in [
        (bare, "needs a type for 'image'"),
        (erode, "choose another name"),
        (weighted_sum, "choose another name"),
        (counts, "use Image, float, Point"),
        (round, "means something else in exported code"),
        (lambda: 1, "with def"),
    ]:
        with pytest.raises(UserError, match=message):
            graph_function(function)
