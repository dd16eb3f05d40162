"""Folded stacks and pprof as input."""

import codecs
import gzip
import re
import subprocess

import pytest
from support.go import build_go
from support.protobuf import message
from support.synthetic import MS, SYSTEM, WALL, Frame, Segment, kernel, save, truncated

CLEAN = "main;parse (a.py:3) 5\nmain;größe 😀 2\nmain;read;vfs_read_[k] 3\n[truncated];lost 1\n"
VARIATIONS = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no last newline": CLEAN.strip().encode(),
    "mark": CLEAN.encode("utf-8-sig"),
    "joined marks": b"".join(line.encode("utf-8-sig") for line in CLEAN.splitlines(True)),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 big": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "utf-16 unmarked": ("#" * 600 + "\n" + CLEAN).encode("utf-16-le"),
    "tabs": re.sub(r" (\d)\n", r"\t\1\t\n", CLEAN).encode(),
    "spaces": re.sub(r" (\d)\n", r"   \1 \n  ", CLEAN).encode(),
    "blanks, comments": ("\n# made in 2024\n" + CLEAN.replace("\n", "\n \n#a;b 9\n")).encode(),
    "decimal counts": CLEAN.replace("\n", ".0\n").encode(),
    "repeats and zeros": (CLEAN.replace(" 5", " 4") + "main;parse (a.py:3); 1\nx 0\n").encode(),
    "gzip": gzip.compress(CLEAN[:9].encode()) + gzip.compress(CLEAN[9:].encode()),
}


def given(perch, contents):
    data = contents.encode() if isinstance(contents, str) else contents
    (perch.folder / "input").write_bytes(data)
    return perch.open("input")


@pytest.mark.parametrize("variation", VARIATIONS)
def test_folded_variations_read_as_the_clean_file(perch, variation):
    exported = given(perch, VARIATIONS[variation]).read("export")
    assert sorted(exported.splitlines()) == sorted(CLEAN.splitlines())


def test_marks_on_frames_have_their_meanings(perch):
    recording = given(perch, CLEAN + "main;Foo.run_[j];Foo.get_[i] 9\n")
    rows = recording.rows()
    assert (rows["vfs_read"]["dso"], rows["vfs_read"]["sys_percent"]) == ("[kernel]", 100)
    assert rows["Foo.get"]["self"] == recording.rows("--no-inline")["Foo.run"]["self"] == 9
    assert recording.info()["truncated"] == 1
    assert rows["Foo.get"]["self_low"] < 30 and rows["Foo.get"]["self_high"] > 60


def test_fractions_standard_input_and_samples_without_a_stack(perch):
    assert given(perch, "a 0.25\nb 0.75\n").rows()["a"]["self_percent"] == 25
    assert perch.run("export", "-", input="a;b 2\n").stdout == "a;b 2\n"
    assert given(perch, "a 3\n 1\n").rows()["a"]["self_percent"] == 75


def test_counts_too_small_to_keep_are_told_of(perch):
    report = given(perch, "a 0.002\nb 0.0004\nc 0.0001\nd 0\n").read("report", "--stdio")
    assert "round to no thousandth are left out: 2" in report


@pytest.mark.parametrize("contents, reason", [
    ("a 1\r\n\r\n# note\r\na;b\r\n", "input: line 4: 'a;b' does not end in a space and a count"),
    ("a 1\nb 1,234\n", "line 2: it ends in '1,234'"),
    ("a 1\nb -3\n", "line 2: it ends in '-3'"),
    ("a 1\nb 1e30\n", "line 2: the count 1e30 is too large"),
    ("a 1\n" * 200 + "b\0 1\n", "line 201: it holds a NUL"),
    ("a;" * 70000 + "b 1\n", "line 1: the stack has"),
    ("a 1 2\nb 3 4\n", "two counts"),
    ("# nothing\n", "only blank lines and comments"),
    ('{"json": true}', "not a perch recording, perf.data, pprof or folded stacks"),
    (b"\x7fELF\2\1\1" + bytes(99), "not a perch recording, perf.data, pprof or folded stacks"),
    (gzip.compress(CLEAN.encode())[:-9], "the gzip data is cut short"),
], ids=range(11))
def test_bad_input_is_named_and_replaces_nothing(perch, contents, reason):
    given(perch, contents)
    (perch.folder / "perch.data").write_text("earlier")
    error = perch.run("import", "input", status=1).stderr
    assert reason in error and error.count("\n") == 1
    assert (perch.folder / "perch.data").read_text() == "earlier"


def pprof_flat(path, *options):
    command = ["go", "tool", "pprof", "-top", "-nodefraction=0", *options, path]
    top = subprocess.run(command, check=True, text=True, capture_output=True).stdout
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +\S+ +\S+% +(\S+)", top, re.M)
    return {name: int(flat) for flat, name in rows if int(flat)}


def self_weights(recording, *options):
    weights = {}
    for frames, weight in recording.stacks("--weight", "period", "--full-names", *options).pairs:
        weights[frames[-1]] = weights.get(frames[-1], 0) + weight
    return weights


def test_gos_own_profiles_agree_with_its_pprof(perch):
    assert perch.spawn(build_go(perch, "debian", "profiled")).wait() == 0
    cpu, heap = perch.open("cpu.pprof"), perch.open("heap.pprof")
    assert self_weights(cpu) == pprof_flat(cpu.path, "-unit=ns")
    assert cpu.stacks().total == sum(pprof_flat(cpu.path, "-sample_index=samples").values())
    assert cpu.stacks().share("main.main", "main.spin") > 70
    assert "main.mix" not in cpu.rows("--no-inline")
    assert "main.go:" in cpu.read("report", "--stdio", "--sort", "srcline")

    assert heap.report()["event"] == "inuse_space"
    assert self_weights(heap) == pprof_flat(heap.path, "-unit=B")
    assert self_weights(heap, "--event", "alloc_objects") == pprof_flat(
        heap.path, "-sample_index=alloc_objects")
    # 32 MB is sampled some 60 times, however many objects that stands for.
    assert 30 < heap.rows()["main.hoard"]["self"] < 120

    plain = gzip.decompress(cpu.path.read_bytes())
    assert given(perch, plain).stacks().pairs == cpu.stacks().pairs
    given(perch, plain[:-3])
    assert "damaged or cut short" in perch.run("report", "input", status=1).stderr


def test_an_exported_pprof_comes_back_the_same(perch):
    segment = Segment("wall-clock", flags=WALL)
    segment.add(["main", Frame("draw", file="a.c", line=3, inlined=(Frame("blend"),))], 30, tid=11)
    segment.add(["main", kernel("vfs_read")], 20, mode=SYSTEM).add([truncated(), "lost"], 5)
    original = save(perch, segment.wait("main sleep", 45 * MS))
    perch.run("export", "--format", "pprof", "-o", "out.pprof")
    back = perch.open("out.pprof")
    for options in ((), ("--no-inline",), ("--by", "thread"), ("--state", "waiting")):
        assert back.stacks(*options).pairs == original.stacks(*options).pairs
    assert back.info()["truncated"] == 5


@pytest.mark.parametrize("ending", ["ko", "ko.gz", "ko.xz", "ko.zst", "ko.so"])
def test_a_pprof_knows_a_kernel_module_however_it_is_packed(perch, ending):
    profile = message(
        (1, message((1, 1), (2, 2))), (2, message((1, 1), (2, 1))), (3, message((1, 1), (5, 4))),
        (4, message((1, 1), (2, 1), (4, message((1, 1))))), (5, message((1, 1), (2, 3))),
        *((6, text) for text in (b"", b"samples", b"count", b"work", f"/xfs.{ending}".encode())))
    assert given(perch, profile).stacks().names() == {"work" if ending == "ko.so" else "work_[k]"}


def test_a_pprof_location_without_name_or_address_borrows_no_name(perch):
    profile = message(
        (1, message((1, 1), (2, 2))),
        (2, message((1, 1), (2, 3))), (2, message((1, 2), (2, 1))),
        (4, message((1, 1), (4, message((1, 1))))), (4, message((1, 2))),
        (5, message((1, 1), (2, 3))),
        *((6, text) for text in (b"", b"samples", b"count", b"named")))
    assert given(perch, profile).rows()["named"]["self_percent"] == 75
