"""The rules are those that LCOV 2 checks under `check_data_consistency`."""

import glslc
from glslc.debug.coverage import Coverage


def records(text, *kinds, file="a.glsl"):
    """The records of these kinds after one call of `f(2.0)`."""
    with Coverage() as coverage:
        glslc.compile(text, file=file).call("f", 2.0)
    return [line for line in coverage.lcov().splitlines() if line.split(":")[0] in kinds]


def test_a_decision_on_a_later_line_of_its_statement_has_a_line_record():
    text = "float f(float x) {\n return 2.0 *\n (x > 1.0 ? x : 1.0);\n}"
    assert records(text, "BRDA", "DA", "LF") == [
        "BRDA:3,0,0,1", "BRDA:3,0,1,0", "DA:1,1", "DA:2,1", "DA:3,1", "LF:3",
    ]  # fmt: skip


def test_a_line_has_run_exactly_if_one_of_its_branches_has():
    text = (
        "float f(float x) { return x; } void g(float x) { if (x > 0.0) x++;\n if (x > 1.0) x++; }"
    )
    assert records(text, "BRDA", "DA") == ["BRDA:2,0,0,-", "BRDA:2,0,1,-", "DA:1,1", "DA:2,0"]


def test_a_function_that_never_ran_has_no_line_that_did():
    assert records("float f(float x) {\n return x; } void g() {\n}", "FNDA") == ["FNDA:1,f(float)"]


def test_functions_with_one_signature_get_different_names():
    with Coverage() as coverage:
        for text in "void main() {}", "\nvoid main() {}":
            coverage.include(glslc.compile(text, "vert", file="two.shader_test"))
    assert {"FN:1,main()@1", "FN:2,main()@2"} <= set(coverage.lcov().splitlines())


def test_a_line_break_in_a_name_does_not_split_a_record(tmp_path):
    found = records("float f(float x) { return x; }", "SF", file=str(tmp_path / "a\r\nb.glsl"))
    assert found == [f"SF:{tmp_path / 'a'}\\r\\nb.glsl"]


def test_code_that_glslc_adds_is_not_counted(tmp_path):
    text, file = "void mainImage(out vec4 c, vec2 p) { c = vec4(1); }", str(tmp_path / "toy.glsl")
    with Coverage() as coverage:
        glslc.compile(text, "frag", file=file).render((2, 2))
    assert list(coverage.files) == [file]


def test_text_without_a_file_is_measured_but_has_no_record():
    with Coverage() as coverage:
        glslc.compile("float f(float x) { return x; }").call("f", 2.0)
    assert (list(coverage.files), coverage.lcov()) == (["<string>"], "")
