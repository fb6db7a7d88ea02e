from deap_xai.core.source import Source, header_text, split_header


def test_a_long_list_of_strings_is_written_one_item_a_line():
    rows = ["a" * 150, 'b"' * 30]
    options = {"sticky": 0.25, "background": rows, "names": ["x", "y"]}
    text = header_text("Pong", options)
    assert text.splitlines()[2:] == [
        "options = {",
        '    "sticky": 0.25,',
        '    "background": [',
        '        "' + "a" * 150 + '",',
        '        "' + 'b\\"' * 30 + '",',
        "    ],",
        '    "names": ["x", "y"],',
        "}",
    ]
    assert split_header(Source.parse(text + "\naction = UP"))[0].options == options


def test_other_headers_keep_their_options_on_one_line():
    options = {"names": ["a" * 100, "b" * 100], "numbers": list(range(200)), "text": "c" * 300}
    assert len(header_text("Pong", options).splitlines()) == 3
