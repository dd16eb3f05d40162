"""The cache of the kernel's symbols and of unpacked debug sections changes no name."""

import subprocess

import pytest
from support.marks import IS_ROOT, PERF

LISTS = "for i in 1 2 3; do ls -lR /usr/include; done >/dev/null"


@pytest.fixture(scope="module")
def unnamed(module_perch):
    """A perf.data, which is named anew at each reading."""
    command = ["record", "--no-bpf-event", "-e", "cpu-clock", "-F", 5000, "-g", "sh", "-c", LISTS]
    assert module_perch.spawn(*PERF, *command, stderr=subprocess.DEVNULL).wait() == 0
    return module_perch.folder / "perf.data"


def names(perch, file, **environment):
    options = ["--sort", "dso,symbol,srcline", "--format", "csv", "--percent-limit", 0]
    return perch.run("report", "-i", file, *options, env=environment).stdout


def tables(perch):
    return sorted(perch.folder.glob(".cache/perch/tables/*"))


def inodes(perch):
    return [table.stat().st_ino for table in tables(perch)]


def test_names_are_the_same_from_the_cache(perch, unnamed):
    uncached = names(perch, unnamed, PERCH_CACHE_MB="0")
    assert "malloc.c:" in uncached and not tables(perch)
    assert names(perch, unnamed) == uncached
    kinds, written = {table.name.partition("-")[0] for table in tables(perch)}, inodes(perch)
    assert "debug_info" in kinds and ("kernel" in kinds or not IS_ROOT)
    assert all(table.stat().st_mode & 0o077 == 0 for table in tables(perch))
    assert names(perch, unnamed) == uncached and inodes(perch) == written


@pytest.mark.parametrize("damage", ["zeroed", "cut", "empty"])
def test_a_damaged_table_is_made_again(perch, unnamed, damage):
    expected = names(perch, unnamed)
    intact = {table: table.read_bytes() for table in tables(perch)}
    for table, whole in intact.items():
        half = len(whole) // 2
        zeroed = bytes(half) + whole[half:]
        table.write_bytes({"zeroed": zeroed, "cut": whole[:half], "empty": b""}[damage])
    assert intact and names(perch, unnamed) == expected
    assert all(table.read_bytes() == whole for table, whole in intact.items())
