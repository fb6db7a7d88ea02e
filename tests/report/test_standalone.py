from deap_xai.report.standalone import standalone

GREETING = "ça va"


def label(name):
    long = (
        f"{GREETING:>{len(name)}}, "  # In two parts.
        f"{name!r}"
    )
    return "é", f"<{name.replace('_', '')}>", long


def test_f_strings_keep_their_quotes_so_that_every_python_reads_them():
    code = standalone([label])
    assert """f"<{name.replace('_', '')}>\"""" in code
    exec(code, scope := {})
    assert scope["label"]("a_long_name") == label("a_long_name")
