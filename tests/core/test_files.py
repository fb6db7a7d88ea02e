import os

import pytest

from deap_xai import UserError
from deap_xai.core.files import read_toml, write_atomically


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "file")
    write_atomically(tmp_path / "link", "text")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "file").read_text() == "text"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", "text")
    assert os.read(reader, 10) == b"text" and (tmp_path / "pipe").is_fifo()
    os.close(reader)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a" + ".a" * 500_000 + " = 1", "the limit is 30 levels"),
        ("a = " + "[" * 31 + "]" * 31, "the limit is 30 levels"),
        ("a = " + "[" * 100_000, "the limit is 30 levels"),
        ("#" * 4_000_001, "the limit is 4,000,000 characters"),
        ("a = " + "9" * 5000, "digits"),
    ],
    ids=range(5),
)
def test_toml_past_a_limit_is_refused(tmp_path, text, message):
    (tmp_path / "big.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_toml(tmp_path / "big.toml")
