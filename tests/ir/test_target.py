import pytest

from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.target import TARGETS, Multiply, Target, load_target


def test_built_in_targets_go_by_name():
    assert load_target("gles2") is TARGETS["gles2"]
    with pytest.raises(UsageError, match="unknown target 'gles3': choose cpu, i965"):
        load_target("gles3")


def test_file_with_every_key(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        'format = 1\nname = "chip"\nno_indirect = ["uniform", "input"]\nmax_unroll = 8\n'
        'multiply = "xmad"\nshladd = true\nunroll_for_registers = true\n'
    )
    classes = frozenset({Storage.UNIFORM, Storage.INPUT})
    assert load_target(path) == Target("chip", classes, 8, Multiply.XMAD, True, True)


def test_base_supplies_the_rest_in_a_file_from_windows(tmp_path):
    path = tmp_path / "small.toml"
    path.write_bytes(b'\xef\xbb\xbfbase = "i965"\r\nmax_unroll = 4\r\n')
    assert load_target(str(path)) == TARGETS["i965"]._replace(name="small", max_unroll=4)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (b"max_unrol = 4", "unknown key 'max_unrol'"),
        (b"max_unroll = -1", "'max_unroll'"),
        (b"max_unroll = true", "'max_unroll'"),
        (b'no_indirect = ["buffer"]', "'no_indirect'"),
        (b'no_indirect = "uniform"', "'no_indirect'"),
        (b'multiply = ["xmad"]', "'multiply'"),
        (b"shladd = 1", "'shladd'"),
        (b"base = {}", "'base'"),
        (b"format = 3", "'format'"),
        (b"costs = 2", "'costs' must be a table"),
        (b"costs.textur = 2", "unknown cost 'textur'"),
        (b"costs.texture = -1", "cost 'texture' must be"),
        (b"name = 3", "'name'"),
        (b"max_unroll =", "document|line 1"),
        ("max_unroll = 4".encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_file_names_itself_and_the_fault(tmp_path, text, fault):
    path = tmp_path / "bad.toml"
    path.write_bytes(text)
    with pytest.raises(UsageError, match=f"bad.toml: .*({fault})"):
        load_target(path)


def test_an_oversized_file_is_refused(tmp_path):
    (path := tmp_path / "big.toml").write_bytes(b"#" * (17 << 20))
    with pytest.raises(UsageError, match=r"big\.toml: .* past the limit of 16 MB"):
        load_target(path)


def test_missing_file(tmp_path):
    with pytest.raises(UsageError, match=r"cannot read .*none\.toml: No such file"):
        load_target(tmp_path / "none.toml")
