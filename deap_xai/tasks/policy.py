"""A program together with its task: what a policy file holds."""

import json
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from deap_xai.core.episodes import Trace
from deap_xai.core.errors import UserError, unknown
from deap_xai.core.files import read_text, write_atomically
from deap_xai.core.highlight import highlighted_block
from deap_xai.core.individual import Individual
from deap_xai.core.source import Source, header_text, split_header
from deap_xai.core.task import Task
from deap_xai.mage.schema import GraphTask
from deap_xai.rules.model import RuleList
from deap_xai.tasks.registry import make_task

ZOO = Path(__file__).parents[1] / "zoo"


@dataclass(frozen=True, repr=False)
class Policy:
    """A program with its task. `str(policy)` is the text of its file.

    `Policy.parse(text)` reads that text, and `save(path)` writes it. `act(observation)` gives an
    action, and `with_options(**changes)` the same program under other task options.
    """

    task: Task
    program: Individual

    @classmethod
    def parse(cls, text: str, filename: str = "<policy>") -> "Policy":
        header, source = split_header(Source.parse(text, filename))
        try:
            task = make_task(header.task, **header.options)
        except UserError as error:
            about_options = "option" in str(error) and "options" in header.lines
            line = header.lines["options" if about_options else "task"]
            raise source.error(line, str(error)) from None
        if source.kind not in task.kinds:
            genome = {"rules": "a rule list", "mage": "a graph"}[source.kind]
            raise source.error(source.body[-1], f"{task.name} cannot be played by {genome}")
        return cls(task, task.read(source))

    @property
    def size(self) -> int:
        return self.program.size

    @property
    def kind(self) -> str:
        """The genome: "rules" or "mage"."""
        return "rules" if isinstance(self.program, RuleList) else "mage"

    @property
    def lookahead(self) -> int:
        """How many moves past its own the policy looks. A score is shown with it."""
        return self.program.lookahead if isinstance(self.program, RuleList) else 0

    def act(self, observation: Any, previous_action: Any = None) -> Any:
        """The action for one observation, as exported code would give it.

        Give a graph that reads its last action what `act` returned before, or 0 at the start.
        """
        if previous_action is not None and isinstance(self.task, GraphTask):
            observation = self.task.after(observation, previous_action)
        (action,) = self.task.act(self.program, Trace(0, [observation], [0], [0.0]))
        return self.task.env_action(action)

    def with_options(self, **changes: Any) -> "Policy":
        """The same program under other task options."""
        task = self.task.with_options(**changes)
        return Policy(task, task.read(Source.parse(str(self.program))))

    def save(self, path: str | PathLike[str]) -> None:
        write_atomically(Path(path), str(self))

    def __str__(self) -> str:
        return f"{header_text(self.task.name, self.task.options.model_dump())}\n\n{self.program}\n"

    def _repr_html_(self) -> str:
        return highlighted_block(str(self))

    def __repr__(self) -> str:
        return f"<Policy for {self.task.name}, size {self.size}>"


PolicyLike = Policy | str | PathLike[str]


def load_policy(where: PolicyLike) -> Policy:
    """Load a policy file, a run folder's best policy, or `zoo:NAME`."""
    if isinstance(where, Policy):
        return where
    path = policy_path(where)
    return Policy.parse(read_text(path), str(path))


def policy_path(where: str | PathLike[str]) -> Path:
    """The file that holds the policy at `where`."""
    if not isinstance(where, str | PathLike):
        raise UserError(f"expected a policy file, a run folder or zoo:NAME, not {where!r:.100}")
    text = fspath(where)
    if text.lower().startswith("zoo:"):
        name, names = text[4:].strip().lower(), [entry["name"] for entry in zoo()]
        if name not in names:
            raise UserError(unknown("zoo policy", name, names))
        return ZOO / f"{name}.policy"
    path = Path(text).expanduser()
    return path / "best.policy" if path.is_dir() else path


def zoo() -> list[dict[str, Any]]:
    """The record of each policy that ships with the package."""
    return [json.loads(path.read_text("utf-8")) for path in sorted(ZOO.glob("*.json"))]
