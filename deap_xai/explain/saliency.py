"""Saliency maps by perturbation, and a score of how faithful one is.

The defaults are those of De La Torre et al. (2025), section 4.3.
"""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deap_xai.core.errors import UserError, unknown
from deap_xai.mage.graph import Graph
from deap_xai.mage.library import IMAGE
from deap_xai.mage.run import chooser, outputs_varying
from deap_xai.tasks.policy import Policy

Saliency = NDArray[np.float64]
_BATCH = 100


class Probe:
    """One decision of a policy, as a function of one frame.

    Args:
        policy: A `Policy` with a graph, or any callable from an observation to an action or to
            one value for each action.
        observation: For a callable, one image or a stack of them along the first axis.
        frame: Which image to perturb, counted from 0; by default the last.
        action: The action of interest, by index or name; by default the one that is chosen.
        score: A number from the graph's outputs or the callable's result. By default it is 1 if
            the action of interest is chosen, else 0.

    Attributes:
        image: The frame as the policy sees it, so cropped on Atari. Maps have its shape.
        blank: What replaces pixels unless a `fill` is given: the background if the graph reads
            one, as any other grey would be a new thing on it; else black.
    """

    def __init__(
        self,
        policy: Policy | Callable[[Any], Any],
        observation: Any,
        *,
        frame: int = -1,
        action: int | str | None = None,
        score: Callable[[Any], float] | None = None,
    ) -> None:
        if isinstance(policy, Policy):
            self.image, self.blank, self._respond = _graph_response(policy, observation, frame)
            choose = chooser(policy.program)  # type: ignore[arg-type]
            self._choice: Callable[[Any], Any] = lambda outputs: choose(*outputs)
            action = None if action is None else _index_of(action, policy.task.actions)
        else:
            self.image, self._respond = _callable_response(policy, np.asarray(observation), frame)
            self.blank = 0
            self._choice = lambda result: np.argmax(result) if np.size(result) > 1 else result
        self.action = self._choice(self._respond(self.image)) if action is None else action
        self._score = score

    def __call__(self, image: NDArray[Any]) -> float:
        """The score with `image` in place of the frame."""
        result = self._respond(image)
        return float(
            self._score(result) if self._score else bool(self._choice(result) == self.action)
        )

    def filled(self, where: Any, fill: ArrayLike) -> NDArray[Any]:
        """A copy of the frame with `fill` at the pixels `where`."""
        image = self.image.copy()
        image[where] = np.broadcast_to(fill, image.shape)[where]
        return image


def rise(
    probe: Probe,
    *,
    samples: int = 2000,
    grid: int = 5,
    keep: float = 0.5,
    fill: float | None = None,
    seed: int = 0,
) -> Saliency:
    """RISE (Petsiuk et al., 2018): each pixel's mean score, weighted by how much of it was kept."""
    _require(samples >= 1 and grid >= 1, "RISE needs samples and grid of at least 1")
    _require(0 < keep < 1, f"keep is a chance between 0 and 1, not {keep}")
    image, generator, blank = probe.image, np.random.default_rng(seed), _blank(probe, fill)
    above_blank = image.astype(np.float32) - np.float32(blank)
    weighted, kept = np.zeros(image.shape), np.zeros(image.shape)
    for done in range(0, samples, _BATCH):
        masks = rise_masks(image.shape, min(_BATCH, samples - done), grid, keep, generator)
        masked = masks * above_blank
        masked += blank
        if image.dtype.kind != "f":
            np.rint(masked, out=masked)
        scores = np.array(list(map(probe, masked.astype(image.dtype))), np.float32)
        weighted += np.einsum("n,nij->ij", scores, masks)
        kept += masks.sum(axis=0)
    return weighted / (kept + 1e-4)


def rise_masks(
    shape: tuple[int, ...], count: int, grid: int, keep: float, generator: np.random.Generator
) -> NDArray[np.float32]:
    """Random binary grids, enlarged bilinearly to one cell more than `shape`, then cut to it."""
    cells = (generator.random((count, grid, grid)) < keep).astype(np.float32)
    down, across = (_enlargements(length, grid, count, generator) for length in shape)
    return down @ cells @ across.transpose(0, 2, 1)


def occlusion(
    probe: Probe, *, patch: int = 3, stride: int = 3, fill: float | None = None
) -> Saliency:
    """The score lost when a patch is filled, summed over the patches that cover a pixel."""
    image = probe.image
    _require(1 <= patch <= min(image.shape), f"patch must be from 1 to {min(image.shape)}")
    _require(stride >= 1, "stride must be at least 1")
    saliency, baseline, blank = np.zeros(image.shape), probe(image), _blank(probe, fill)
    for top, left in product(*(range(0, length - patch + 1, stride) for length in image.shape)):
        where = np.s_[top : top + patch, left : left + patch]
        saliency[where] += baseline - probe(probe.filled(where, blank))
    return saliency


def deletion(
    probe: Probe, saliency: ArrayLike, *, steps: int = 100, fill: float | None = None, seed: int = 0
) -> float:
    """The mean score while ever more pixels are filled, the most salient first. Lower is better.

    Ties are broken at random, so a flat map gives the score of guessing.
    """
    saliency, shape = np.asarray(saliency, float), probe.image.shape
    _require(saliency.shape == shape, f"the map has shape {saliency.shape}, but the frame {shape}")
    _require(steps >= 1, "steps must be at least 1")
    blank = _blank(probe, fill)
    chance = np.random.default_rng(seed).random(saliency.size)
    rank = np.lexsort((chance, -saliency.ravel())).argsort().reshape(shape)
    counts = np.arange(1, steps + 1) * saliency.size // steps
    return float(np.mean([probe(probe.filled(rank < count, blank)) for count in counts]))


def image_inputs(policy: Policy) -> list[str]:
    """The names of the frames that a policy is given."""
    inputs = policy.program.schema.inputs if isinstance(policy.program, Graph) else {}
    fixed = getattr(policy.task, "fixed_inputs", ())
    return [name for name, kind in inputs.items() if kind == IMAGE and name not in fixed]


def _graph_response(
    policy: Policy, observation: Any, frame: int
) -> tuple[Any, Any, Callable[..., Any]]:
    task: Any = policy.task
    graph, names = policy.program, image_inputs(policy)
    if not isinstance(graph, Graph) or not names:
        raise UserError(f"saliency maps are for policies that see images, not this {task.name} one")
    name, inputs = names[_frame_index(frame, len(names))], task.inputs(observation)
    policy.act(observation)  # Refuses an observation that lacks something that the graph reads.
    given = dict(zip(graph.schema.inputs, inputs, strict=True))
    blank = given["background"] if "background" in graph.reads else 0
    return given[name], blank, outputs_varying(graph, inputs, name)


def _callable_response(
    function: Callable[[Any], Any], observation: NDArray[Any], frame: int
) -> tuple[Any, Callable[..., Any]]:
    _require(observation.ndim in (2, 3), f"expected an image or a stack, not {observation.shape}")
    if observation.ndim == 2:
        return observation, function
    frame = _frame_index(frame, len(observation))

    def respond(image: NDArray[Any]) -> Any:
        stack = observation.copy()
        stack[frame] = image
        return function(stack)

    return observation[frame], respond


def _enlargements(length: int, grid: int, count: int, generator: np.random.Generator) -> Any:
    """For each mask, the weights of the cells in each line of pixels, at a random offset."""
    large = int(length * (1 + 1 / grid))
    centres = np.clip((np.arange(large) + 0.5) * grid / large - 0.5, 0, grid - 1)
    weights = np.maximum(0, 1 - np.abs(centres[:, None] - np.arange(grid))).astype(np.float32)
    offsets = generator.integers(large - length + 1, size=(count, 1))
    return weights[offsets + np.arange(length)]


def _frame_index(frame: int, count: int) -> int:
    _require(-count <= frame < count, f"frame must be from 0 to {count - 1}, not {frame}")
    return frame


def _index_of(action: int | str, actions: tuple[str, ...]) -> int:
    if isinstance(action, str):
        _require(action in actions, unknown("action", action, actions))
        return actions.index(action)
    _require(0 <= action < len(actions), f"action must be from 0 to {len(actions) - 1}")
    return action


def _blank(probe: Probe, fill: float | None) -> Any:
    if fill is None:
        return probe.blank
    _require(probe.image.dtype != np.uint8 or 0 <= fill <= 255, "fill must be from 0 to 255")
    return fill


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise UserError(message)
