"""Print the reference page: python scripts/reference.py > docs/reference.md"""

import inspect
from inspect import Parameter

import deap_xai
from deap_xai.api.catalogue import describe_task
from deap_xai.search.graphs import GraphSettings
from deap_xai.search.rules import RuleSettings
from deap_xai.search.settings import Settings


def print_table(headings, rows):
    for row in (headings, ["---"] * len(headings), *rows):
        print(f"| {' | '.join(row)} |")


def call_text(name, value):
    parameters = inspect.signature(value).parameters.values()
    plain = [each.replace(annotation=Parameter.empty) for each in parameters]
    return f"{name}{inspect.Signature(plain)}"


print("# Reference\n\nGenerated from the code by `scripts/reference.py`.")
print("\n## Settings\n\nA run's `config.toml` shows the values that its preset gave them.")
for title, model, base in (
    ("Every search", Settings, {}),
    ("Rule lists", RuleSettings, Settings.model_fields),
    ("Graphs", GraphSettings, Settings.model_fields),
):
    print(f"\n### {title}\n")
    fields = {name: field for name, field in model.model_fields.items() if name not in base}
    print_table(["Setting", "Meaning"], [(f"`{n}`", f.description) for n, f in fields.items()])

print("\n## 2048 properties\n")
print("`a` and `b` are moves. A fact about the board may also be asked of the board after a move,")
print(
    "before the new tile: `roughness` or `roughness(left)`. An illegal move leaves it as it is.\n"
)
forms = {meaning: (f"`{form}`", kind, meaning) for form, kind, meaning in describe_task("2048")[1]}
print_table(["Property", "Type", "Meaning"], forms.values())

print("\n## Python API\n\nEverything here is imported from `deap_xai`.")
for name in deap_xai.__all__:
    value = getattr(deap_xai, name)
    is_error = isinstance(value, type) and issubclass(value, Exception)
    heading = call_text(name, value) if callable(value) and not is_error else name
    print(f"\n### {name}\n\n```text\n{heading}\n\n{inspect.getdoc(value)}\n```")
