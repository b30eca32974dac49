import os

import pytest

from glslc.frontend import cache


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.setenv("GLSLC_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("GLSLC_CACHE", raising=False)
    return tmp_path / "cache"


def test_gives_back_the_latest_value():
    cache.put(b"key", b"old")
    cache.put(b"key", b"new")
    assert (cache.get(b"key"), cache.get(b"other")) == (b"new", None)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-1] + b"?"])
def test_damage_is_a_miss(directory, damage):
    cache.put(b"key", b"value")
    (entry,) = directory.glob("*/*")
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.get(b"key") is None


def test_an_unusable_directory_is_harmless(directory):
    directory.write_text("a file is in the way")
    cache.put(b"key", b"value")
    assert cache.get(b"key") is None


def test_can_be_turned_off(directory, monkeypatch):
    monkeypatch.setenv("GLSLC_CACHE", "0")
    cache.put(b"key", b"value")
    assert cache.get(b"key") is None
    assert not directory.exists()


def test_the_least_recently_used_entry_makes_room(directory, monkeypatch):
    monkeypatch.setattr(cache, "SHARDS", 1)
    monkeypatch.setattr(cache, "SHARD_BYTES", 2500)
    cache.put(b"used", bytes(1000))
    cache.put(b"idle", bytes(1000))
    for entry in directory.glob("*/*"):
        os.utime(entry, (0, 0))
    cache.get(b"used")
    cache.put(b"new", bytes(1000))
    assert [key for key in (b"used", b"idle", b"new") if cache.get(key)] == [b"used", b"new"]
