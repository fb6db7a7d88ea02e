"""The files that report on a study."""

from collections.abc import Callable

from deap_xai.report.study_page import study_page
from deap_xai.report.study_text import as_csv, as_latex, as_markdown
from deap_xai.study.folder import StudyFolder
from deap_xai.study.results import SPLITS, Study
from deap_xai.study.tables import notes, tables

_FILES: dict[str, Callable[[Study], str]] = {
    "runs.csv": lambda study: as_csv(study.runs, ("task", "variant", "seed", *SPLITS)),
    "failures.csv": lambda study: as_csv(study.failures, ("task", "variant", "seed", "error")),
    "summary.csv": lambda study: as_csv(study.summary),
    "comparisons.csv": lambda study: as_csv(study.comparisons),
    "curves.csv": lambda study: as_csv(study.curves),
    "tables.md": lambda study: as_markdown(tables(study), notes(study)),
    "tables.tex": lambda study: as_latex(tables(study), notes(study)),
    "report.html": study_page,
}


def write_study_report(study: Study, folder: StudyFolder) -> None:
    for name, content in _FILES.items():
        folder.write(name, content(study))


def clear_report(folder: StudyFolder) -> None:
    """A study that is going on again must not leave tables of its earlier variants."""
    for name in _FILES:
        (folder.path / name).unlink(missing_ok=True)
