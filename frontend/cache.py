"""A small disk cache of bytes, for parser tables and machine code.

It lives in the user's cache directory or in `$GLSLC_CACHE_DIR`, and `GLSLC_CACHE=0` turns it off.
A missing, damaged or read-only cache only costs time. An entry is renamed into place, so processes
need no lock. Entries are spread over shards, each with its share of the size limit, so that
keeping to the limit never lists the whole cache.
"""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

SHARDS = 64
SHARD_BYTES = 4 << 20
_CHECKSUM_BYTES = 32


def get(key: bytes) -> bytes | None:
    """What was last put under the key, if it is still there and intact."""
    try:
        path = _path(key)
        stored = path.read_bytes() if path else b""
    except OSError:
        return None
    checksum, value = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    if not path or checksum != _checksum(path, value):
        return None
    with suppress(OSError):
        os.utime(path)  # Eviction goes by the time of last use.
    return value


def put(key: bytes, value: bytes) -> None:
    """Store a value if possible. The key must cover everything that the value depends on."""
    path = _path(key)
    if not path or _CHECKSUM_BYTES + len(value) > SHARD_BYTES:
        return
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            draft.write_bytes(_checksum(path, value) + value)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        _evict(path.parent)


def folder() -> str | None:
    """Where the cache lives, or None if it is turned off."""
    if os.environ.get("GLSLC_CACHE") == "0":
        return None
    root = os.environ.get("GLSLC_CACHE_DIR")
    if not root:
        from platformdirs import user_cache_dir  # Takes milliseconds to import.

        root = user_cache_dir("glslc", appauthor=False)
    return root


def _path(key: bytes) -> Path | None:
    if not (root := folder()):
        return None
    digest = sha256(key).digest()
    return Path(root, f"shard-{digest[0] % SHARDS:02}", digest.hex())


def _checksum(path: Path, value: bytes) -> bytes:
    return sha256(path.name.encode() + value).digest()


def _evict(shard: Path) -> None:
    """Remove the least recently used entries that do not fit."""
    entries = [(path.stat(), path) for path in shard.iterdir()]
    total = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        total += status.st_size
        if total > SHARD_BYTES:
            path.unlink(missing_ok=True)
