"""The options that steer the optimiser, and the checking of what a user gives for them."""

from collections.abc import Callable, Iterable
from pathlib import Path

from glslc.compiler.arguments import SUBGROUP_SIZES, is_among, is_list, listed
from glslc.compiler.passes import PASSES, Pass
from glslc.compiler.plugins import Plugin, with_plugins
from glslc.ir.errors import UsageError
from glslc.ir.ops import Op
from glslc.ir.ssa.rules.language import Rule, parse_checked
from glslc.ir.target import TARGETS, Target, load_target
from glslc.ir.tuples import NamedTuple

SPIRV_VERSIONS = {f"spv1.{minor}": (1, minor) for minor in range(7)}
# The newest SPIR-V that each version of Vulkan takes.
_VULKAN_SPIRV = {f"vulkan1.{n}": (1, minor) for n, minor in enumerate([0, 3, 5, 6, 6])}


class Options(NamedTuple):
    opt: int = 2
    target: Target = TARGETS["cpu"]
    disable: frozenset[str] = frozenset()
    rewrites: tuple[Rule, ...] = ()
    subgroup_size: int = 32
    passes: tuple[Pass, ...] = PASSES
    print_after: frozenset[str] = frozenset()
    validate: bool = False  # Check the IR after every pass, not only after those of plugins.
    can_write: Callable[[Op], bool] | None = None  # Set if the output is for a GPU: see `Context`.
    aliased: frozenset[str] = frozenset()  # Storage blocks that another name may write.
    print_before: frozenset[str] = frozenset()
    print_changed: bool = False
    fast_math: bool = False
    spirv_version: tuple[int, int] | None = None  # None is the oldest that can express a shader.
    debug_info: bool = False  # Whether SPIR-V records source lines.

    @classmethod
    def of(
        cls,
        opt: int = 2,
        target: str | Path | Target = "cpu",
        disable: Iterable[str] = (),
        rewrites: Iterable[str] = (),
        subgroup_size: int = 32,
        print_after: Iterable[str] = (),
        validate: bool = False,
        plugins: Iterable[Plugin] = (),
        print_before: Iterable[str] = (),
        print_changed: bool = False,
        fast_math: bool = False,
    ) -> "Options":
        """Check the user's values, and load the target and the plugins. Raises `UsageError`."""
        if not is_among(opt, (0, 1, 2)):
            raise UsageError(f"opt must be 0, 1 or 2, not {opt!r}")
        if not is_among(subgroup_size, SUBGROUP_SIZES):
            raise UsageError(f"subgroup_size must be 8, 16, 32 or 64, not {subgroup_size!r}")
        if not isinstance(target, str | Path | Target):
            raise UsageError(f"target must be a name or a path, not {target!r}")
        switches = {"validate": validate, "print_changed": print_changed, "fast_math": fast_math}
        for name, switch in switches.items():
            if getattr(switch, "size", 1) != 1:
                raise UsageError(f"{name} must be True or False, not {switch!r}")
        if not (is_list(plugins) or isinstance(plugins, Plugin)) and plugins:
            raise UsageError(f"plugins must be a list, not {plugins!r}")
        passes = with_plugins(PASSES, plugins if is_list(plugins) or plugins else ())
        disable, print_after = _pass_names(disable, passes), _pass_names(print_after, passes)
        for each in passes:
            if each.required and each.name in disable:
                raise UsageError(
                    f"'{each.name}' cannot be disabled: no code can be made without it"
                )
        rules = tuple(parse_checked(text) for text in listed(rewrites))
        target = load_target(target)
        return cls(
            opt,
            target,
            disable,
            rules,
            subgroup_size,
            passes,
            print_after,
            bool(validate),
            print_before=_pass_names(print_before, passes),
            print_changed=bool(print_changed),
            fast_math=bool(fast_math),
        )

    def for_spirv(self, target_env: object, target_spv: object, debug_info: object) -> "Options":
        """These options, with the user's values for SPIR-V. Raises `UsageError`."""
        if target_spv is not None and not is_among(target_spv, tuple(SPIRV_VERSIONS)):
            raise UsageError(f"target_spv must be from 'spv1.0' to 'spv1.6', not {target_spv!r}")
        if getattr(debug_info, "size", 1) != 1:
            raise UsageError(f"debug_info must be True or False, not {debug_info!r}")
        version = SPIRV_VERSIONS.get(str(target_spv)) or _VULKAN_SPIRV.get(str(target_env))
        return self._replace(spirv_version=version, debug_info=bool(debug_info))

    def without_dumps(self) -> "Options":
        """The same options for compiling a shader again, which should print nothing twice."""
        return self._replace(print_after=frozenset(), print_before=frozenset(), print_changed=False)


def _pass_names(names: Iterable[str], passes: tuple[Pass, ...]) -> frozenset[str]:
    known = {name: None for each in passes for name in (each.name, *each.parts)}
    for name in (names := listed(names)):
        if name not in known:
            raise UsageError(f"there is no pass {name!r}. The passes are: {', '.join(known)}")
    return frozenset(names)
