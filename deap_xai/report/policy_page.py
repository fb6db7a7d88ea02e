"""The page about one policy: the verdict, a replay, what each part is worth, and its run."""

import operator
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from markupsafe import Markup

from deap_xai.core.playing import Map
from deap_xai.core.source import literal_text
from deap_xai.explain.explanation import explanation
from deap_xai.explain.saliency import image_inputs
from deap_xai.report.baselines import Score, baselines, counted, published
from deap_xai.report.limits import MAX_STEPS, frozen_steps, noting_cut, shortened
from deap_xai.report.moments import moments
from deap_xai.report.page import inline_plot, number, render
from deap_xai.report.records import Run
from deap_xai.report.replay import MOMENTS, MOST_STEPS, STEPS, Reel, replay, within
from deap_xai.rules.model import RuleList
from deap_xai.rules.vocabulary import RuleTask
from deap_xai.tasks.policy import Policy

_MOST_METRICS = 8
_SPLITS = {"held_out": "Held out", "training": "Training", "validation": "Validation"}
Figures = Mapping[str, Any]


class Subject(NamedTuple):
    """A policy, and what is known of it before it plays."""

    policy: Policy
    name: str
    text: str
    run: Run | None = None
    zoo_entry: Figures | None = None


def policy_page(
    subject: Subject,
    seeds: Sequence[int],
    *,
    frame: int | None = None,
    replay_seeds: Sequence[int] = (),
    replay_steps: range | None = None,
    max_steps: int = MAX_STEPS,
    map_: Map = map,
) -> tuple[str, dict[str, Any]]:
    """The page, and the figures that were measured for it on `seeds`."""
    policy = shortened(subject.policy, max_steps)
    brief = frozen_steps(policy, max_steps)
    frozen_on = shortened(policy, brief).task
    figures = explanation(policy, seeds, frame=frame, frozen_on=frozen_on, map_=map_)
    if frozen_on is not policy.task:
        figures["frozen_steps"] = brief
    figures |= noting_cut(subject.policy, max_steps, figures)
    titles = dict.fromkeys(replay_seeds or seeds[:1], "Episode")
    if not (replay_seeds or replay_steps):
        titles = _extremes(policy, dict(zip(seeds, figures["measures"]["return"], strict=True)))
    reach = max(max_steps, replay_steps.stop if replay_steps else 0)
    saliency = figures.get("saliency")
    jobs = [
        partial(
            _replay, subject.policy, reach, titles, replay_steps, saliency and saliency["frame"]
        ),
        partial(baselines, subject.policy, seeds, max_steps),
    ]
    player, floors = map_(operator.call, jobs)
    options = subject.policy.task.options.model_dump() if subject.run else figures["options"]
    page = render(
        "policy.html",
        subject=subject,
        figures=figures,
        seeds=seeds,
        scores=_own_scores(subject, figures) + published(policy.task) + floors,
        meanings=_meanings(policy),
        options={key: literal_text(value) for key, value in options.items()},
        replay=player,
        plots=_plots(subject.run) if subject.run else {},
    )
    return page, figures


def _extremes(policy: Policy, returns: dict[int, float]) -> dict[int, str]:
    """The seeds to replay, with their titles. From pixels, a second episode would be dear."""
    best, worst = (pick(returns, key=returns.__getitem__) for pick in (max, min))
    if best == worst:
        return {best: "Episode"}
    return {worst: "Worst"} if image_inputs(policy) else {best: "Best", worst: "Worst"}


def _replay(
    whole: Policy, reach: int, titles: dict[int, str], chosen: range | None, frame: Any
) -> Markup:
    most, marks = (MOST_STEPS if chosen else STEPS) // len(titles), MOMENTS // len(titles)
    policy, reels = shortened(whole, reach), []
    for seed, title in titles.items():
        trace = policy.task.trace(policy.program, seed)
        steps = within(trace, chosen)
        found = moments(trace, policy.task.actions, steps, marks)
        was_cut = policy is not whole and len(trace.actions) >= reach
        reels.append(Reel(title + ", stopped early" * was_cut, trace, steps, most, found))
    return replay([policy], [frame], reels)


def _meanings(policy: Policy) -> dict[str, str]:
    """What each property that a rule list asks for means, unless it is a plain observation."""
    task, rules = policy.task, policy.program
    if not (isinstance(task, RuleTask) and isinstance(rules, RuleList)):
        return {}
    asked = (task.vocabulary.by_signature[atom.name, len(atom.arguments)] for atom in rules.atoms())
    plain = {each.name for each in getattr(task, "observed", ())}
    return {each.name: each.meaning for each in asked if each.meaning and each.name not in plain}


def _own_scores(subject: Subject, figures: Figures) -> list[Score]:
    """The held-out score first: the run's, which has more episodes, if there is one."""
    score, entry = figures["score"], subject.zoo_entry or {}
    known = subject.run.summary if subject.run else {**figures, "training": entry.get("training")}
    splits = {name: known.get(key) for key, name in _SPLITS.items()}
    if entry:
        splits["Held out, in the zoo's record"] = entry["held_out"] | entry["protocol"]
    rows = []
    for name, played in splits.items():
        if played:
            episodes, distinct = played["episodes"], played["distinct_episodes"]
            detail = counted(episodes) + (f", {number(distinct)} distinct" * (distinct < episodes))
            rows.append(Score(name, played["mean"][score], played["interval"][score], detail))
    return rows


def _plots(run: Run) -> dict[str, Any]:
    from deap_xai.report import plots  # Loads matplotlib, which only a run's page needs.

    learning = partial(plots.plot_learning, log=run.log, score=run.summary["score"])
    names = list(plots.logged(run.log))[:_MOST_METRICS]
    return {
        "learning": inline_plot(learning),
        "sizes": inline_plot(partial(plots.plot_sizes, summary=run.summary)),
        "logged": {n: inline_plot(partial(plots.plot_logged, log=run.log, name=n)) for n in names},
    }
