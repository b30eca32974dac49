"""What the first release made public is still there, and nothing else is in plain sight.

`released_surface.txt` holds what `surface()` gave for that release. Lines may be added to it, but
never changed or removed.
"""

import inspect
from importlib import import_module
from pathlib import Path

import pytest

import glslc
import glslc.plugin

RELEASED = Path(__file__).with_name("released_surface.txt")
MEMBERS = {
    "Shader": "call run render dispatch emit stats stage warnings remarks blocks "
    "evaluate uniforms samplers inputs outputs constants workgroup_size",
    "Program": "stages vertex tess_control tess_evaluation geometry fragment draw capture "
    "locations",
    "Framebuffer": "size samples format layers colors depth stencil color color_samples clear",
    "block": "name set binding dtype dtype_for view",
    "Shadertoy": "render frames tabs warnings",
    "Texture": "",
    "Sampler": "",
    "Trace": "finding steps start stop",
    "Coverage": "start stop include table lcov percent files export merge",
    "Result": "ok name invocations alone overlapping set_aside branches_reached branches_total "
    "findings notes compiled_only fired fast_math",
    "Finding": "culprit step rule plugin headline problem location inputs before after "
    "reproducer command",
}
CONSTRUCTED = ("Framebuffer", "Texture", "Sampler", "Trace", "Coverage")


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """An object of each public class."""
    text = "#version 450\nuniform B { float x; }; out vec4 c; void main() { c = vec4(x + 0.0); }"
    shader = glslc.compile(text, "frag", rewrites=["(fadd a 0.0) -> 1.0"])
    vertex = glslc.compile("#version 450\nvoid main() { gl_Position = vec4(0); }", "vert")
    result = glslc.verify(shader, effort=0.1, save=None)
    toy = tmp_path_factory.mktemp("toy")
    (toy / "image.glsl").write_text("void mainImage(out vec4 c, vec2 p) { c = p.xyxy; }")
    return {
        "Shader": shader,
        "Shadertoy": glslc.load_shadertoy(toy),
        "Program": glslc.link(vertex, shader),
        "Framebuffer": glslc.Framebuffer((1, 1)),
        "block": shader.blocks["B"],
        "Texture": glslc.Texture([[0.0]]),
        "Sampler": glslc.Sampler(),
        "Trace": glslc.Trace(0),
        "Coverage": import_module("glslc.debug.coverage").Coverage(),
        "Result": result,
        "Finding": result.findings[0],
    }


def parameters(name, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if each.kind >= each.KEYWORD_ONLY else position
        yield f"{name}({place}: {each.replace(annotation=each.empty)})"


def python_surface(examples):
    for module in map(import_module, ["glslc", "glslc.plugin", "glslc.verifier"]):
        for name in module.__all__:
            yield (path := f"{module.__name__}.{name}")
            if inspect.isfunction(value := getattr(module, name)):
                yield from parameters(path, value)
    yield from (f"Reason.{reason.name}" for reason in import_module("glslc.verifier").Reason)
    for kind, example in examples.items():
        if kind in CONSTRUCTED:
            yield from parameters(kind, type(example))
        for name in filter(lambda name: hasattr(example, name), MEMBERS[kind].split()):
            yield f"{kind}.{name}"
            if inspect.ismethod(member := getattr(example, name)):
                yield from parameters(f"{kind}.{name}", member)


def command_surface():
    for command in ["compile", "run", "report", "layout", "test", "verify"]:
        for action in import_module(f"glslc.cli.{command}").make_parser()._actions:
            for flag in action.option_strings:
                yield f"glslc {command} {flag}{'' if action.nargs == 0 else ' VALUE'}"
                yield from (f"glslc {command} {flag} {choice}" for choice in action.choices or ())


def surface(examples, pytester, capsys):
    import_module("glslc.cli").main(["--list-passes"])
    passes = [f"pass {line.split()[0]}" for line in capsys.readouterr().out.splitlines()]
    config = pytester.parseconfigure("-p", "glslc.pytest_plugin")
    options = [f"pytest {name}" for name in vars(config.option) if "glsl" in name]
    plugin = vars(import_module("glslc.pytest_plugin"))
    fixtures = [f"fixture {name}" for name, each in plugin.items() if "fixture" in repr(each)[:20]]
    return {*python_surface(examples), *command_surface(), *passes, *options, *fixtures}


def test_the_released_surface_is_kept(examples, pytester, capsys):
    assert set(RELEASED.read_text().splitlines()) - surface(examples, pytester, capsys) == set()


@pytest.mark.parametrize("kind", MEMBERS)
def test_dir_shows_the_documented_members_and_help_explains_them(examples, kind):
    example = examples[kind]
    shown = {name for name in dir(example) if not name.startswith("_")}
    assert shown == set(MEMBERS[kind].split())
    for name in shown:
        member = getattr(type(example), name, None)
        if inspect.isfunction(member) or hasattr(member, "__get__"):
            assert member.__doc__, name
        else:
            assert name in type(example).__doc__


@pytest.mark.parametrize("module", [glslc, glslc.plugin])
def test_every_public_function_class_and_method_has_a_docstring(module):
    public = {name: getattr(module, name) for name in module.__all__}
    for name, owner in list(public.items()):
        if inspect.isclass(owner):
            ours = [each for each in owner.__mro__ if each.__module__.startswith("glslc.")]
            members = [key for each in ours for key in vars(each) if not key.startswith("_")]
            public |= {f"{name}.{key}": getattr(owner, key) for key in members}
    is_code = inspect.isclass, inspect.isroutine, lambda each: isinstance(each, property)
    code = [name for name, each in public.items() if any(test(each) for test in is_code)]
    assert code and [name for name in code if not public[name].__doc__] == []
