import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from textfs.errors import SettingsError
from textfs.runtime.cache import Cache


@pytest.fixture(autouse=True)
def one_megabyte(monkeypatch, tmp_path):
    monkeypatch.setenv("TEXTFS_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("TEXTFS_CACHE_MB", "1")


def test_arrays_come_back_in_another_run():
    Cache().put("key", {"numbers": np.arange(3), "names": np.array(["体育"])})
    assert {name: array.tolist() for name, array in Cache().get("key").items()} == {
        "numbers": [0, 1, 2],
        "names": ["体育"],
    }
    assert Cache().get("other") is None
    assert Cache(enabled=False).get("key") is None


def test_any_flipped_or_missing_byte_is_a_miss():
    cache = Cache()
    cache.put("key", {"a": np.arange(3), "b": np.arange(2)})
    (path,) = cache.folder.iterdir()
    whole = path.read_bytes()
    for place in range(0, len(whole), 3):
        for damaged in whole[:place], whole[:place] + bytes([whole[place] ^ 0x40]) + whole[place + 1 :]:
            path.write_bytes(damaged)
            assert cache.get("key") is None


def test_the_entries_used_longest_ago_make_room():
    cache = Cache()
    block = {"a": np.zeros(300_000, np.uint8)}
    for age, key in enumerate("cba"):
        cache.put(key, block)
        os.utime(next(cache.folder.glob(f"{key}.*")), (1000 - age, 1000 - age))
    cache.get("a")
    cache.put("d", block)
    assert [key for key in "abcd" if cache.get(key)] == ["a", "c", "d"]


def test_trimming_clears_what_a_killed_run_left_and_nothing_foreign():
    cache = Cache()
    cache.folder.mkdir()
    for name in ".0123.partial", "notes.txt":
        (cache.folder / name).write_bytes(bytes(2**21))
    cache.trim()
    assert [path.name for path in cache.folder.iterdir()] == ["notes.txt"]


def test_concurrent_runs_see_whole_entries_or_none():
    def run(number):
        cache, seen = Cache(), []
        for turn in range(30):
            cache.put(str(turn % 8), {"a": np.full(20_000, number)})
            seen.append(cache.get(str(turn % 8)))
        return [entry["a"] for entry in seen if entry is not None]

    with ThreadPoolExecutor(4) as threads:
        arrays = [array for seen in threads.map(run, range(4)) for array in seen]
    assert arrays
    assert all(len(array) == 20_000 and (array == array[0]).all() for array in arrays)


def test_an_unusable_folder_only_costs_time(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TEXTFS_CACHE_DIR", str(tmp_path / "file"))
    cache = Cache()
    cache.put("key", {"a": np.arange(3)})
    cache.trim()
    assert cache.get("key") is None


def test_a_bad_bound_is_named(monkeypatch):
    monkeypatch.setenv("TEXTFS_CACHE_MB", "1G")
    with pytest.raises(SettingsError, match="TEXTFS_CACHE_MB"):
        Cache()
