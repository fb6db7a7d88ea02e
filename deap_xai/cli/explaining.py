"""The commands that explain, compare and simplify policies."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import deap_xai
from deap_xai.cli.arguments import AsJson, EpisodeCount, Imports, PolicyName, Workers, given
from deap_xai.cli.output import interval, notes, number, print_json, table
from deap_xai.core.errors import UserError

Figures = Mapping[str, Any]
FirstSeed = Annotated[int | None, Option("--seed", help="The first seed; 1 by default.")]
MaxSteps = Annotated[
    int | None, Option(help="Where a page stops a long episode; 2,500 steps by default.")
]
_METRICS = ("move_entropy", "first_action_agreement", "weighted_first_action_agreement")
_EFFECTS = {"changed_share": "moves changed", "score_lost": "score lost"}
_LITERALS = {
    "entry": "entry",
    "literal": "literal",
    "action": "action",
    "agreement": "agrees",
    "calls_per_game": "calls/game",
    "mean_score_delta": "score/call",
    "proportion_calls": "of calls",
    "proportion_score": "of score",
}


def explain(
    policy: PolicyName,
    episodes: EpisodeCount = None,
    seed: FirstSeed = None,
    frame: Annotated[int | None, Option(help="The frame for saliency, counted from 0.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="An .html page, or a .gif of one episode.")
    ] = None,
    replay_seeds: Annotated[
        list[int] | None, Option("--replay-seed", help="An episode to replay; may be repeated.")
    ] = None,
    replay_steps: Annotated[
        str | None, Option(metavar="FIRST:LAST", help="The steps to replay, counted from 0.")
    ] = None,
    max_steps: MaxSteps = None,
    workers: Workers = None,
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Measure what a policy does, and what each of its parts contributes."""
    steps = None if replay_steps is None else _step_range(replay_steps)
    if output and output.suffix.lower() == ".gif":
        if len(replay_seeds or ()) > 1 or max_steps is not None or as_json:
            raise UserError("a GIF takes one --replay-seed, and neither --max-steps nor --json")
        chosen = given(seed=replay_seeds[0] if replay_seeds else seed)
        deap_xai.save_gif(policy, output, steps=steps, **chosen)
        return
    page = given(replay_seeds=replay_seeds, replay_steps=steps, max_steps=max_steps)
    job = _job("explain_policy", "write_report", output, page)
    result = job(policy, episodes=episodes, frame=frame, workers=workers, **given(seed=seed))
    _print(result, as_json, _explanation)


def compare(
    first: PolicyName,
    second: PolicyName,
    episodes: EpisodeCount = None,
    seed: FirstSeed = None,
    as_written: Annotated[
        bool, Option("--as-written", help="Do not rotate, prune or literalise.")
    ] = False,
    output: Annotated[Path | None, Option("--output", "-o", help="An .html page.")] = None,
    max_steps: MaxSteps = None,
    workers: Workers = None,
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Compare two policies in structure, meaning, behaviour and score."""
    job = _job("compare", "write_comparison", output, given(max_steps=max_steps))
    chosen = given(episodes=episodes, seed=seed, workers=workers)
    result = job(first, second, normalise=not as_written, **chosen)
    _print(result, as_json, _comparison)


def simplify(
    policy: PolicyName,
    output: Annotated[Path | None, Option("--output", "-o", help="A policy file to write.")] = None,
    episodes: EpisodeCount = None,
    exact: Annotated[bool, Option("--exact", help="Only changes that always hold.")] = False,
    workers: Workers = None,
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Shrink a policy, keeping its moves in recorded episodes, and check it on fresh ones."""
    result = deap_xai.simplify(policy, output, episodes=episodes, exact=exact, workers=workers)
    _print(result, as_json, _simplification)


def population(
    run: Annotated[Path, Argument(metavar="DIR", help="A run made with --set archive=true.")],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A plot: .png, .svg, .pdf.")
    ] = None,
    sample: Annotated[int | None, Option(help="How many policies to draw; 100 by default.")] = None,
    episodes: EpisodeCount = None,
    workers: Workers = None,
    as_json: AsJson = False,
    imports: Imports = None,
) -> None:
    """Relate the metrics of a run's policies, and their distances, to their scores."""
    result = deap_xai.analyse_population(
        run, episodes, plot=output, workers=workers, **given(sample=sample)
    )
    _print(result, as_json, _population)


def _job(plain: str, with_page: str, output: Path | None, page: Figures) -> Callable[..., Figures]:
    """The public function for a command, with or without a page."""
    if output:
        return partial(getattr(deap_xai, with_page), path=output, **page)
    if page:
        raise UserError("the replay options and --max-steps are for a page; add -o FILE.html")
    return getattr(deap_xai, plain)


def _step_range(text: str) -> range:
    ends = re.fullmatch(r"\s*(\d{1,9})\s*:\s*(\d{1,9})\s*", text)
    if not ends or int(ends[1]) > int(ends[2]):
        raise UserError(f"--replay-steps takes FIRST:LAST, such as 100:250, not {text!r}")
    return range(int(ends[1]), int(ends[2]) + 1)


def _print(result: Figures, as_json: bool, sections: Callable[[Figures], list[str]]) -> None:
    if as_json:
        print_json(result)
    else:
        print("\n\n".join(filter(None, sections(result))))


def _explanation(result: Figures) -> list[str]:
    metrics = [(name, result[name]) for name in _METRICS if name in result]
    sections = [
        f"{_score(result, result['held_out'])}\n{notes(result)}",
        table(["metric", "value"], metrics),
        table(["action", "share of moves"], result["actions"].items()),
    ]
    if result["kind"] == "rules":
        terms = {"entry": "entry", "term": "without the term", **_EFFECTS}
        return [
            *sections,
            table(["entry", "share decided"], enumerate(result["entries"])),
            _rows(result["literals"], _LITERALS),
            _rows(result["terms"], terms),
        ]
    columns = {"line": "node", "entropy": "entropy", **_EFFECTS}
    freezing = f"The last two columns freeze the node, on {result['frozen_episodes']} episode(s)."
    if "frozen_steps" in result:
        freezing += f" Those games stop after about {result['frozen_steps']:,} steps."
    sections.append(result["nodes"] and f"{_rows(result['nodes'], columns)}\n{freezing}")
    if "readable" in result:
        rows = [
            (name, each["share"], interval(each["rows"]), interval(each["columns"]))
            for name, each in result["readable"].items()
        ]
        sections.append(table(["frame", "share readable", "rows", "columns"], rows))
    if saliency := result.get("saliency"):
        headings = [f"saliency of {saliency['input']}", "deletion score", "on unreadable pixels"]
        methods = [(name, *each.values()) for name, each in saliency["methods"].items()]
        sections.append(f"{table(headings, methods)}\nA lower deletion score is more faithful.")
    return sections


def _comparison(result: Figures) -> list[str]:
    names = [name for name in result if name.endswith(("ted", "_distance", "_agreement"))]
    phases = [(name, each["moves"], each["share"]) for name, each in result["phases"].items()]
    lines = [
        f"{label}: {_score(result, each['held_out'])} {notes(each)}"
        for label, each in zip(("First", "Second"), result["policies"], strict=True)
    ]
    lines.append(f"First minus second: {_estimate(*result['score_difference'].values())}.")
    if result["differing_options"]:
        lines.append(f"Each played under its own {', '.join(result['differing_options'])}.")
    if result["rotation"]:
        turns = ", ".join(f"{old} to {new}" for old, new in result["rotation"].items())
        lines.append(f"To compare moves, the second was rotated: {turns}.")
    if not result["mcs_exact"]:
        lines.append("The solver did not finish: mcs_distance is an upper bound.")
    return [
        table(["measure", "value"], [(n, result[n]) for n in names if result[n] is not None]),
        table(["starting", "moves until they differ", "share of the rest"], phases),
        _difference(result["first_difference"]),
        "\n".join(lines),
    ]


def _difference(found: Figures | None) -> str:
    if found is None:
        return "The second policy makes every move that the first does."
    first, second = found["actions"]
    text = (
        f"First difference: seed {found['seed']}, step {found['step']}: {first} against {second}."
    )
    state = found["state"]
    if isinstance(state, list) and all(isinstance(row, list) for row in state):
        return "\n".join([text, *("".join(f"{number(cell):>7}" for cell in row) for row in state)])
    return text if state is None else f"{text}\n{state}"


def _simplification(result: Figures) -> list[str]:
    check = result["check"]
    steps = [
        ("exact" if step["exact"] else "empirical", step["size"], step["change"])
        for step in result["steps"]
    ]
    lines = [
        f"{notes(result)}\nThe original has size {result['original_size']}.",
        f"On {check['episodes']} fresh episodes, {check['changed_decisions']:,} of "
        f"{check['decisions']:,} actions change.",
        f"Mean {result['score']}: {number(check['before'])}, now {number(check['after'])}.",
        f"Difference: {_estimate(*check['score_difference'].values())}.",
    ]
    if not all(step["exact"] for step in result["steps"]):
        recorded = result["recorded_episodes"]
        lines.insert(1, f"Empirical steps change no action in {recorded} recorded episodes.")
    if check["changed_decisions"]:
        lines.append("To keep more of its play, record more --episodes, or use --exact.")
    done = table(["step", "size", "change"], steps) if steps else "Nothing could be removed."
    return [result["policy"].rstrip(), done, "\n".join(lines)]


def _population(result: Figures) -> list[str]:
    def correlations(key: str, heading: str) -> str:
        rows = [(name, *each.values()) for name, each in result[key].items()]
        return table([heading, "Pearson", "Spearman"], rows)

    fit = result["regression"]
    weights = [("intercept", fit["intercept"]), *fit["coefficients"].items()]
    return [
        f"{len(result['policies'])} policies, scored by mean {result['score']} on "
        f"{result['episodes']} held-out episodes each.",
        correlations("distances", "distance, against the difference in score"),
        correlations("metrics", "metric, against the score"),
        table(["regression of the score", "value"], [*weights, ("R squared", fit["r_squared"])]),
    ]


def _rows(records: Sequence[Figures], columns: Mapping[str, str]) -> str:
    rows = [[record[key] for key in columns] for record in records]
    return table(list(columns.values()), rows) if rows else ""


def _score(result: Figures, played: Figures) -> str:
    score = result["score"]
    estimate = _estimate(played["mean"][score], played["interval"][score])
    return f"Mean {score} {estimate} on {played['episodes']} held-out episode(s)."


def _estimate(mean: float, bounds: Sequence[float] | None) -> str:
    return number(mean) + (f" (95% interval {interval(bounds)})" if bounds else "")
