from pathlib import Path

import pytest

from glslc import UsageError
from glslc.ir.documents import read_bytes, read_json, read_toml


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_json, b'{"a":\n 1,,', "a:2:4: bad JSON"),
        (read_json, b"[" * 200_000, "nesting too deep"),
        (read_toml, b"a = " + b"[" * 200_000, "nesting too deep"),
        (read_toml, b"a." * 20_000 + b"a = 1", "nesting too deep"),
        (read_toml, b"a = " + b"9" * 5000, "number too long"),
        (read_toml, "a = 1".encode("utf-16"), "save it as UTF-8"),
    ],
    ids=range(6),
)
def test_a_refusal_names_the_cause(tmp_path, read, content, message):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        read(tmp_path / "a")


def test_toml_may_have_any_line_ends_and_any_bytes_in_comments(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfa = 1 # caf\xe9\rb = 2\r\n")
    assert read_toml(tmp_path / "a") == {"a": 1, "b": 2}


@pytest.mark.skipif(not Path("/dev/zero").exists(), reason="needs an endless file")
def test_an_endless_file_ends_at_the_limit():
    with pytest.raises(UsageError, match="past the limit of 2 MB"):
        read_bytes(Path("/dev/zero"), 2 << 20)
