"""What keeps a page quick to make, however long a policy's episodes are."""

from typing import Any

from deap_xai.core.seeds import held_out_seeds
from deap_xai.explain.explanation import default_episodes
from deap_xai.explain.saliency import image_inputs
from deap_xai.tasks.policy import Policy

MAX_STEPS = 2500
"""By default, a page stops an episode after this many decisions."""
_FRAMES_A_STEP = 4
_FRAMES_TO_START = 200
_PIXEL_EPISODES = 3
_FROZEN_STEPS = 36_000
_MOVES = 30_000


def shortened(policy: Policy, steps: int) -> Policy:
    """`policy`, in episodes that stop soon after `steps` decisions. 2048 always ends by itself."""
    options = policy.task.options.model_dump()
    limits = {"max_steps": steps, "max_frames": _FRAMES_A_STEP * steps + _FRAMES_TO_START}
    lower = {name: limit for name, limit in limits.items() if limit < options.get(name, 0)}
    return Policy(policy.task.with_options(**lower), policy.program) if lower else policy


def frozen_steps(policy: Policy, max_steps: int) -> int:
    """How long the games of a graph's frozen variants may be. From pixels they share a budget."""
    if not image_inputs(policy):
        return max_steps
    return min(max_steps, max(100, _FROZEN_STEPS // max(1, policy.size) // 100 * 100))


def affordable_episodes(policy: Policy) -> int:
    """As many episodes as `explain` plays, or fewer if they are long."""
    most = default_episodes(policy.task)
    if image_inputs(policy):
        return min(most, _PIXEL_EPISODES)
    length = policy.task.play(policy.program, held_out_seeds(3)).means()["steps"]
    return min(most, max(3, int(_MOVES / length)))


def noting_cut(policy: Policy, steps: int, figures: dict[str, Any]) -> dict[str, Any]:
    """What the `figures` of `shortened(policy, steps)` must say about their protocol."""
    short = shortened(policy, steps)
    if short is policy or max(figures["measures"]["steps"]) < steps:
        return {
            "options": policy.task.options.model_dump(),
            "caveat": policy.task.caveat(),
            "cut_at": None,
        }
    cut = f"Episodes were stopped after about {steps:,} steps; --max-steps lets them go on."
    caveat = " ".join(filter(None, [policy.task.caveat(), cut]))
    return {"options": short.task.options.model_dump(), "caveat": caveat, "cut_at": steps}
