"""Reads files line by line, obeys their directives, and hands the other lines to the macros."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise

from glslc.frontend.diagnostics import Diagnostics, suggest
from glslc.frontend.extension_scopes import ExtensionScopes
from glslc.frontend.lexer import Scanner, Token, TokenKind, check_nesting, spelling
from glslc.frontend.preprocessor import dialect
from glslc.frontend.preprocessor.arithmetic import Evaluator
from glslc.frontend.preprocessor.conditionals import CONDITIONALS, Conditionals
from glslc.frontend.preprocessor.dialect import SourceOptions
from glslc.frontend.preprocessor.errors import DirectiveError, expect_end
from glslc.frontend.preprocessor.files import IncludeFiles
from glslc.frontend.preprocessor.macros import COMPUTED, Macros, read_macro
from glslc.frontend.preprocessor.output import Preprocessed
from glslc.ir.errors import CompileError, UsageError
from glslc.ir.recursion import deep_recursion
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.versions import Availability, Language, Profile, TargetEnv

Tokens = list[Token]

_LINE_NUMBERS_THE_NEXT = Availability(330, 100)  # Before, `#line` gave the number of its own line.
_NAMED = Availability(extensions="GOOGLE_cpp_style_line_directive ARB_shading_language_include")
_PASTING = Availability(130)
_ES3 = Availability(es=300)


def preprocess(
    text: str, file: str, options: SourceOptions, diagnostics: Diagnostics
) -> Preprocessed:
    """Preprocess one file. Errors that it can carry on from are left in `diagnostics`.

    With no `#version`, the version depends on whether there is a `main`, which only preprocessing
    can tell. So guess from the text, and start again in the rare case that the guess was wrong.
    """
    guess = re.search(r"main\s*\(", text) is not None
    with deep_recursion():
        run = _Preprocessor(file, options, has_main=guess)
        source = run.process(text)
        if not run.has_version and guess != bool(find_main(source.tokens)):
            run = _Preprocessor(file, options, has_main=not guess)
            source = run.process(text)
    diagnostics.extend(run.diagnostics)
    return source


def find_main(tokens: list[Token]) -> Token | None:
    return next((a for a, b in pairwise(tokens) if a.text == "main" and b.text == "("), None)


class _Preprocessor:
    """One run over a file. The method for a directive gets its name and the rest of its line."""

    def __init__(self, file: str, options: SourceOptions, has_main: bool) -> None:
        self.file = file
        self.options = options
        self.diagnostics = Diagnostics(strict=options.target_env is not None)
        self.macros = Macros(self.diagnostics, self._check_paste)
        self.files = IncludeFiles(options.include_dirs, self.diagnostics, options.stored_includes)
        self.has_version = False
        is_library = not (has_main or options.target_env)
        self.language = Language() if is_library else Language(110, assumed=True)
        self.tokens: list[Token] = []
        self.source_start = 0  # The index of the first token after those of the preludes.
        self.kept: dict[int, list[str]] = {}
        self.pragmas: list[tuple[int, Token]] = []  # Those that belong outside functions.
        # The extensions in force for each run of tokens, by the index at which the run ends.
        self.runs: dict[int, frozenset[str]] = {}

    def process(self, text: str) -> Preprocessed:
        start = Location(self.file, 1, 1)
        version, lines = _split_version(self.files.open(text, self.file, start))
        preludes = (
            _split_version(self.files.prelude(number, name, start))
            for number, name in enumerate(self.options.prelude, 1)
        )
        # The first prelude gives the version if the source does not, as an engine's header would.
        first = list(islice(preludes, 1))
        version = version or (first[0][0] if first else [])
        self.has_version = bool(version)
        self._choose_version(version, start)
        self._predefine()
        for _, prelude in chain(first, preludes):
            self.macros.expand(chain.from_iterable(self._code(prelude)), self.tokens)
        self.source_start = len(self.tokens)
        self.macros.expand(chain.from_iterable(self._code(lines)), self.tokens)
        if query := self.options.query:
            self.macros.expand(query.tokens(self.diagnostics), self.tokens)
        everywhere = self.language.extensions.union(*self.runs.values())
        self._end_run()
        self.language = self.language._replace(
            stage=self.language.stage or dialect.stage_of_file(self.file),
            extensions=everywhere,
        )
        self._check_pragmas()
        return Preprocessed(
            self.tokens,
            self.kept,
            self.language,
            self.files.found,
            self.macros.defined,
            self._scopes(),
        )

    def _choose_version(self, directive: Tokens, start: Location) -> None:
        options, language = self.options, self.language
        if options.std:
            language = dialect.read_std(options.std)
        elif directive:
            language = dialect.read_version(directive[0], directive[1:])
        if options.std or directive:
            self.kept[0] = [dialect.version_directive(language)]
        self.language = language._replace(
            stage=options.stage, target_env=options.target_env, spirv=options.spirv
        )
        if options.target_env is TargetEnv.VULKAN and (
            language.profile is Profile.COMPATIBILITY or (language.es and language.version < 310)
        ):
            message = "Vulkan needs the core profile of GLSL 1.40 or later, or ES 3.10 or later"
            self.diagnostics.fatal(directive[0].location if directive else start, message)

    def _predefine(self) -> None:
        self.macros.defined |= dialect.predefined_macros(self.language._replace(stage=None))
        for name, value in self.options.defines.items():
            text = str(value).lower() if isinstance(value, bool) else "" if value is None else value
            try:
                scanner = Scanner(f"{name} {text}", "<command line>", Diagnostics())
                first, *rest = chain.from_iterable(scanner)
                if first.kind is not TokenKind.NAME or first.text != name.partition("(")[0]:
                    raise ValueError(name)
                self.macros.defined[first.text] = read_macro(first, rest)
            except (ValueError, DirectiveError, CompileError):
                raise UsageError(f"cannot define the macro {name!r} as {value!r}") from None

    def _code(self, lines: Iterable[Tokens]) -> Iterator[Tokens]:
        """The lines of one file, and of its includes, that are neither directives nor skipped."""
        conditionals, scanner = Conditionals(self._test), self.files.scanner
        for line in lines:
            if line[0].text != "#":
                if conditionals.active:
                    yield line
            elif len(line) > 1:
                directive, rest = line[1], line[2:]
                try:
                    if directive.text in CONDITIONALS:
                        conditionals.obey(directive, rest)
                    elif conditionals.active and directive.text == "include":
                        yield from self._code(self._include(directive, rest))
                    elif conditionals.active:
                        _DIRECTIVES.get(directive.text, _unknown)(self, directive, rest)
                    elif directive.text in ("elseif", "elsif"):
                        message = f"'#{directive.text}' does not end this skipped group"
                        self.diagnostics.warning(directive.location, message, "write '#elif'")
                except DirectiveError as error:
                    self.diagnostics.error(*error.args)
                scanner.skipping = not conditionals.active
        for directive, _ in conditionals.groups:
            self.diagnostics.error(directive.location, f"#{directive.text} without #endif")
        self.files.close()

    def _expand(self, tokens: Tokens, in_if: bool = False) -> Tokens:
        expanded: Tokens = []
        self.macros.expand(tokens, expanded, in_if)
        check_nesting(expanded, self.diagnostics)
        return expanded

    def _check_paste(self, operator: Token) -> None:
        if not self.language.has(_PASTING):
            self.diagnostics.tolerate(operator.location, f"'##' {self.language.lacks(_PASTING)}")

    def _keep(self, directive: Token, rest: Tokens) -> None:
        self.kept.setdefault(len(self.tokens), []).append(f"#{directive.text} {spelling(rest)}")

    def _test(self, directive: Token, rest: Tokens) -> bool:
        if directive.text in ("ifdef", "ifndef"):
            name = _macro_name(directive, rest)
            expect_end(rest[1:])
            return (name.text in self.macros.defined) == (directive.text == "ifdef")
        tokens = self._expand(rest, in_if=True)
        evaluator = Evaluator(directive, tokens, self.macros.defined, self.language.es)
        value = evaluator.expression()
        expect_end(evaluator.rest[::-1])
        return bool(value)

    def _define(self, directive: Token, rest: Tokens) -> None:
        name = self._changeable_name(directive, rest)
        macro = read_macro(name, rest[1:])
        if not self.macros.defined.setdefault(name.text, macro).same_as(macro):
            self.macros.defined[name.text] = macro
            raise DirectiveError(name, f"macro '{name.text}' is already defined differently")

    def _undef(self, directive: Token, rest: Tokens) -> None:
        self.macros.defined.pop(self._changeable_name(directive, rest).text, None)
        expect_end(rest[1:])

    def _changeable_name(self, directive: Token, rest: Tokens) -> Token:
        name = _macro_name(directive, rest)
        if name.text.startswith("GL_"):
            raise DirectiveError(name, "macro names that start with 'GL_' are reserved")
        is_predefined = name.text in (*COMPUTED, "__VERSION__") and name.text in self.macros.defined
        may_undefine = directive.text == "undef" and not self.language.es
        if name.text == "defined" or (is_predefined and not may_undefine):
            raise DirectiveError(name, f"cannot #{directive.text} '{name.text}'")
        return name

    def _error(self, directive: Token, rest: Tokens) -> None:
        text = "".join(c if c.isprintable() else "?" for c in spelling([directive, *rest]))
        raise DirectiveError(directive, f"#{text}")

    def _version(self, directive: Token, rest: Tokens) -> None:
        raise DirectiveError(directive, "#version must come before everything except comments")

    def _extension(self, directive: Token, rest: Tokens) -> None:
        is_late = len(self.tokens) > self.source_start
        if is_late and (self.language.es or self.language.target_env is TargetEnv.OPENGL):
            self.diagnostics.tolerate(directive.location, "#extension must come before any code")
        self._end_run()
        self.language = dialect.apply_extension(self.language, directive, rest, self.diagnostics)
        self._keep(directive, rest)

    def _end_run(self) -> None:
        if self.tokens:
            self.runs.setdefault(len(self.tokens), self.language.extensions)

    def _scopes(self) -> ExtensionScopes:
        scopes = ExtensionScopes()
        if any(extensions != self.language.extensions for extensions in self.runs.values()):
            for start, end in pairwise([0, *self.runs]):
                scopes.record([token.location for token in self.tokens[start:end]], self.runs[end])
        return scopes

    def _line(self, directive: Token, rest: Tokens) -> None:
        tokens = self._expand(rest)
        file = tokens.pop() if tokens and tokens[-1].kind is TokenKind.STRING else None
        evaluator = Evaluator(directive, tokens, self.macros.defined, strict=True)
        number = evaluator.expression()
        source = evaluator.expression() if evaluator.rest and not file else None
        expect_end(evaluator.rest[::-1])
        if number < 0 or (source or 0) < 0:
            raise DirectiveError(directive, "the numbers of #line cannot be negative")
        self.files.scanner.renumber(number + (not self.language.has(_LINE_NUMBERS_THE_NEXT)))
        if file and self.language.target_env is TargetEnv.OPENGL and not self.language.has(_NAMED):
            raise DirectiveError(file, f"a file name in #line {self.language.lacks(_NAMED)}")
        if file:
            self.files.scanner.file = file.text.strip('"')
        if source is not None:
            self.macros.source_number = source

    def _include(self, directive: Token, rest: Tokens) -> Scanner:
        tokens = self._expand(rest) if rest and rest[0].kind is TokenKind.NAME else rest
        match = re.fullmatch(r'"([^"]+)"|<([^>]+)>', spelling(tokens))
        if not match:
            raise DirectiveError(directive, 'expected "FILE" or <FILE> after #include')
        return self.files.include(match[1] or match[2], bool(match[1]), rest[0].location)

    def _pragma(self, directive: Token, rest: Tokens) -> None:
        match [token.text for token in rest]:
            case ["once"]:
                self.files.include_only_once()
                return
            case ["shader_stage", "(", name, ")"]:
                self._choose_stage(rest[2], name)
            case ["shader_stage", *_]:
                raise DirectiveError(rest[0], "expected '#pragma shader_stage(STAGE)'")
            case ["STDGL", "invariant", "(", "all", ")"]:
                self.language = self.language._replace(invariant_all=True)
                self.pragmas.append((len(self.tokens), rest[1]))
            case ["optimize" | "debug", "(", "on" | "off", ")"]:
                self.pragmas.append((len(self.tokens), rest[0]))
        self._keep(directive, rest)

    def _choose_stage(self, word: Token, name: str) -> None:
        if self.options.stage:
            return
        stage = dialect.stage_named(name, word.location)
        if stage is None:
            raise DirectiveError(word, f"unknown stage '{name}': use vertex, fragment or compute")
        if self.language.stage not in (None, stage):
            raise DirectiveError(word, "an earlier '#pragma shader_stage' names another stage")
        self.language = self.language._replace(stage=stage)

    def _check_pragmas(self) -> None:
        depth = start = 0
        is_fragment = self.language.stage is Stage.FRAGMENT
        for end, pragma in self.pragmas:
            depth += sum((t.text == "{") - (t.text == "}") for t in self.tokens[start:end])
            start = end
            if depth > 0:
                self.diagnostics.error(pragma.location, "this pragma belongs outside functions")
            elif pragma.text == "invariant" and is_fragment and self.language.has(_ES3):
                message = f"a fragment shader cannot use this pragma in {self.language}"
                self.diagnostics.error(pragma.location, message)


def _split_version(file: Scanner) -> tuple[Tokens, Iterator[Tokens]]:
    """A file's `#version` directive, which is empty if it has none, and its other lines."""
    lines = iter(file)
    first = next(lines, [])
    if [token.text for token in first[:2]] == ["#", "version"]:
        return first[1:], lines
    return [], chain([first] if first else [], lines)


def _macro_name(directive: Token, rest: Tokens) -> Token:
    if not rest or rest[0].kind is not TokenKind.NAME:
        raise DirectiveError(directive, f"expected a macro name after #{directive.text}")
    return rest[0]


def _unknown(_: _Preprocessor, directive: Token, rest: Tokens) -> None:
    note = suggest(directive.text, [*_DIRECTIVES, *CONDITIONALS, "include"])
    raise DirectiveError(directive, f"unknown directive '#{directive.text}'", note)


_DIRECTIVES = {
    "define": _Preprocessor._define,
    "undef": _Preprocessor._undef,
    "error": _Preprocessor._error,
    "version": _Preprocessor._version,
    "extension": _Preprocessor._extension,
    "line": _Preprocessor._line,
    "pragma": _Preprocessor._pragma,
}
