import csv
from html.parser import HTMLParser

import pytest

import deap_xai
from tests.study.tiny import tiny

NAME = r"=_a|b <script>x</script> $5% & \x"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    variants = {"plain": {}, NAME: {"options.illegal_move": "skip"}}
    return deap_xai.run_study(
        out=tmp_path_factory.mktemp("s"), workers=1, **tiny(variants=variants)
    )


def read(study, name):
    return (study.folder / name).read_text("utf-8")


def test_every_format_shows_the_same_figures_side_by_side(study):
    row = study.summary[1]
    cells = [
        f"{row[f'{each}_mean']:.1f} ± {row[f'{each}_sd']:.1f}" for each in ("training", "held_out")
    ]
    assert " | ".join(cells) in read(study, "tables.md")
    assert " & ".join(cells).replace("±", r"$\pm$") in read(study, "tables.tex")
    assert '</td><td class="figure">'.join(cells) in read(study, "report.html")
    assert "differ in task options" in read(study, "tables.md")


def test_a_name_stays_text_in_tables(study):
    assert r"| =\_a\|b \<script\>x\</script\> \$5% \& \\x |" in read(study, "tables.md")
    assert r"=\_a\textbar{}b \textless{}script" in read(study, "tables.tex")
    assert r"\$5\% \& \textbackslash{}x &" in read(study, "tables.tex")
    rows = csv.DictReader(read(study, "runs.csv").splitlines())
    assert {row["variant"] for row in rows} == {"plain", f"'{NAME}"}


def test_and_on_the_page_and_in_its_legend(study):
    tags, texts = [], []

    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)

        def handle_data(self, text):
            texts.append((tags[-1:], text))

    Page().feed(read(study, "report.html"))
    assert "script" not in tags and tags.count("svg") == 2
    assert (["td"], NAME) in texts and (["text"], NAME) in texts
