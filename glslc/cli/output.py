"""Write a command's results, without overwriting any file that it read."""

import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from errno import EISDIR
from pathlib import Path

from glslc.cli import inputs
from glslc.ir.errors import UsageError
from glslc.ir.records import dataclass

STANDARD_OUTPUT = "-"


@dataclass(frozen=True, slots=True)
class Destination:
    """Where an output goes."""

    name: str  # As the user spelled it.
    path: Path  # What is left after following symbolic links.
    descriptor: int | None  # Set for a stream that is already open, such as /dev/stdout.
    status: os.stat_result | None  # None if the file does not exist yet.

    @property
    def is_file(self) -> bool:
        """Whether it is an existing regular file, as opposed to a device or a pipe."""
        return self.status is not None and stat.S_ISREG(self.status.st_mode)


def write(path: str, content: str | bytes) -> None:
    """Write one output. `-` is standard output."""
    write_all([(path, content)])


def write_all(results: Sequence[tuple[str, str | bytes]]) -> None:
    """Check every destination, write temporary files (drafts), and then rename them into place."""
    destinations = [_find(name) for name, _ in results]
    _refuse_overwriting(destinations)
    with ExitStack() as cleanup:
        drafts, direct = [], []
        for destination, (_, content) in zip(destinations, results, strict=True):
            data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
            if _is_replaceable(destination):
                with _reporting(destination.name):
                    drafts.append((destination, cleanup.enter_context(_draft(destination, data))))
            else:
                direct.append((destination, data))
        for destination, data in direct:
            with _reporting(destination.name):
                _write_directly(destination, data)
        for destination, draft in drafts:
            with _reporting(destination.name):
                draft.replace(destination.path)


@contextmanager
def _reporting(name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # The reader has seen enough, which needs no message.
        raise
    except OSError as error:
        raise UsageError(f"cannot write {_shown(name)}: {error.strerror}") from None


def _shown(name: str) -> str:
    return "standard output" if name == STANDARD_OUTPUT else name


def _find(name: str) -> Destination:
    """Follow links one at a time, since one of them may lead to an open descriptor."""
    path, status = Path(name), None
    if name == STANDARD_OUTPUT:
        with suppress(OSError):  # A caller of `main` may have put a stream in memory there.
            status = os.fstat(sys.stdout.fileno())
        return Destination(name, path, 1, status)
    with _reporting(name):
        with suppress(FileNotFoundError):
            status = path.stat()  # This also refuses a loop of links.
        if path.is_dir() or name.endswith(("/", "/.")):
            raise OSError(EISDIR, os.strerror(EISDIR))
        while (descriptor := _descriptor(path)) is None and path.is_symlink():
            path = path.parent / path.readlink()
        return Destination(name, path, descriptor, status)


def _descriptor(path: Path) -> int | None:
    """The 3 of /dev/fd/3. Opening such a path again would truncate what the shell appends to."""
    is_open = path.name.isdecimal() and path.exists()
    if is_open and path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    return None


def _refuse_overwriting(destinations: Sequence[Destination]) -> None:
    for each in destinations:
        if each.status and each.is_file and (source := inputs.name_of(each.status)):
            what = "an input" if each.name == source else f"the input {source}"
            raise UsageError(f"{_shown(each.name)} would be overwritten: it is {what}")
    claimed: dict[object, Destination] = {}
    for each in destinations:
        if each.status and not each.is_file:  # A device or a pipe takes any number of outputs.
            continue
        with _reporting(each.name):
            key = _identity(each)
        first = claimed.setdefault(key, each)
        if first is not each and None in (first.descriptor, each.descriptor):
            raise UsageError(f"{_shown(first.name)} would be overwritten: two outputs go there")


def _identity(destination: Destination) -> object:
    """A value that is equal for all names of one file, whether or not it exists yet."""
    if status := destination.status:
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(destination.path))


def _is_replaceable(destination: Destination) -> bool:
    """Whether a draft can be renamed to it. Renaming would part a file from its hard links."""
    if destination.descriptor is not None:
        return False
    if not destination.status:
        return True
    is_alone = destination.is_file and destination.status.st_nlink == 1
    return is_alone and os.access(destination.path.parent, os.W_OK)


@contextmanager
def _draft(destination: Destination, data: bytes) -> Iterator[Path]:
    """A temporary file beside the destination, with the owner and mode that the old file has."""
    draft = destination.path.parent / f".glslc-{os.urandom(8).hex()}"
    try:
        with draft.open("xb") as file:
            if old := destination.status:
                new = draft.stat()
                if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                    with suppress(OSError):  # Only root may give a file away.
                        os.chown(draft, old.st_uid, old.st_gid)
                draft.chmod(stat.S_IMODE(old.st_mode))
            file.write(data)
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def _write_directly(destination: Destination, data: bytes) -> None:
    sys.stdout.flush()
    if destination.name == STANDARD_OUTPUT:
        rest = memoryview(data)
        while rest:  # Under PYTHONUNBUFFERED, a write may take only a part.
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()
    elif destination.descriptor is not None:
        with open(destination.descriptor, "wb", closefd=False) as stream:
            stream.write(data)
    else:
        Path(destination.name).write_bytes(data)
