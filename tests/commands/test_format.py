"""The recording of format version 1 that every later perch must open."""

import hashlib

import pytest
from support.harness import ROOT
from support.synthetic import SAMPLES, THREADS, chunk, table, uleb

FIXTURE = ROOT / "tests" / "fixtures" / "version-1.data"


@pytest.fixture
def fixture(perch):
    return perch.open(FIXTURE)


def test_the_fixture_is_never_made_anew():
    assert hashlib.sha256(FIXTURE.read_bytes()).hexdigest() == (
        "5f5079819cf66fcd5754a4004123093627c3b49d3022d8f6e71e868d83d44497")


def test_every_row_reads_as_it_was_written(fixture):
    expected = FIXTURE.with_suffix(".txt").read_text().splitlines()
    assert fixture.read("script", "-D").splitlines()[1:] == expected


def test_it_means_what_it_meant(fixture):
    assert dict(fixture.stacks("--weight", "period").pairs) == {
        ("[truncated]", "[anon]+0x5000", "libx.so+0x2f0"): 1_000_000,
        ("[unknown]",): 1_000_000,
        ("main",): 1_000_000,
        ("main", "interpret", "run"): 4_000_000,
        ("main", "ns::work", "square"): 3_000_000,
        ("main", "ns::work", "square", "ns::work", "square"): 999_993,
        ("main", "ns::work", "square", "schedule_[k]"): 2_000_000,
    }
    waits = fixture.stacks("--event", "wall-clock", "--state", "waiting")
    assert waits.pairs == [(("main", "ns::work", "square", "schedule_[k]"), 25)]
    assert "fd: 5" in fixture.read("script", "--event", "syscalls:sys_enter_write")
    assert "7f0000001004:      decl" in fixture.read("annotate", "--stdio", "run")
    assert fixture.info()["complete"]


def test_what_a_later_version_may_add_is_skipped(perch, fixture):
    """A chunk, a table, columns, a tally, and a sample of a mode and state that are not known."""
    whole = FIXTURE.read_bytes()
    thread = table(THREADS, [(1, 1, 1, 0, 0, *range(20))])
    definitions = uleb(99) + b"\1\1\3new" + thread + table(3, [(0, 99, 5)])
    sample = table(SAMPLES, [(1, 1, 0, 0x3f | 1 << 9, 0, 0, 0, 0, 0, b"", 7, 7)])
    later = perch.open("later.data")
    later.path.write_bytes(whole[:-16] + chunk(b"NEW?", b"?") + chunk(b"DICT", definitions)
                           + chunk(b"SAMP", sample) + whole[-16:] + chunk(b"TAIL", b"?"))
    assert later.info()["complete"]
    assert later.stacks().total == fixture.stacks().total + 1
    assert later.stacks("--state", "waiting").pairs == [(("main",), 1)]
