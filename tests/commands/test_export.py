"""Exports, read back by the tools that they are for."""

import json
import re
import subprocess

import pytest
from support import synthetic as s
from support.harness import ROOT
from support.synthetic import MS, Frame, Segment, kernel, save, truncated

SPEEDSCOPE = "1.25.0"
RUST = "<app::Row as core::fmt::Debug>::fmt"


@pytest.fixture(scope="module")
def recording(module_perch):
    work = Frame("work(int)", file="/src/work.cpp", line=7,
                 inlined=(Frame("step", file="/src/step.h", line=3),))
    segment = Segment().add([Frame("_start", "ld.so")])
    for _ in range(10):
        segment.add(["main", work], 40).add(["main", work, work, RUST], 19, weight=2 * MS)
        segment.add(["main", kernel("sys_read")], 20, tid=11, comm="io", mode=s.SYSTEM)
    segment.add([truncated(), Frame(b"odd;<\"\xff")], 19)
    return save(module_perch, segment)


def expected(recording, *options):
    return {name: (row["self_weight"], row["total_weight"])
            for name, row in recording.rows(*options).items()}


def pprof(recording, *options, export=()):
    path = recording.perch.folder / "out.pb.gz"
    recording.read("export", "--format", "pprof", "-o", path, *export)
    return subprocess.run(["go", "tool", "pprof", *options, path], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def speedscope(path):
    folder = ROOT / "build" / f"speedscope-{SPEEDSCOPE}"
    release = folder / "node_modules" / "speedscope" / "dist" / "release"
    if not release.exists():
        subprocess.run(["npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit",
                        "--no-fund", f"speedscope@{SPEEDSCOPE}"], check=True)
    script = ROOT / "tests" / "support" / "speedscope_totals.js"
    return json.loads(subprocess.check_output(["node", script, release, path]))


@pytest.mark.parametrize("options", [(), ("--no-inline", "--by", "thread", "--ignore", "read")])
def test_pprof_gives_the_same_totals(recording, options):
    top = pprof(recording, "-top", "-unit=ns", "-nodefraction=0", export=options)
    rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)ns +\S+%  (.*?)(?: \(inline\))?$",
                      top, re.M)
    assert {name: (int(flat), int(total)) for flat, total, name in rows} == expected(
        recording, *options)
    assert "File: app\n" in top and "Type: cpu\n" in top


def test_pprof_has_counts_lines_and_threads(recording):
    top = pprof(recording, "-top", "-lines", "-sample_index=samples", "-tagfocus=thread=app")
    assert re.search(r"400 .* step /src/step.h:3 \(inline\)", top)
    assert re.search(r"accounting for 799, .* of 1000 total", top)


def test_speedscope_gives_the_same_totals(recording):
    path = recording.perch.folder / "out.json"
    recording.read("export", "-o", path)
    assert [(profile["name"], profile["total"]) for profile in speedscope(path)] == [
        ("app (10)", 800 * MS), ("io (11)", 200 * MS)]
    assert len(json.loads(path.read_text())["profiles"][0]["samples"]) == 22  # in order of time
    recording.read("export", "--format", "speedscope", "--merge-threads", "-o", path)
    [profile] = speedscope(path)
    assert {name: tuple(pair) for name, pair in profile["frames"].items()} == expected(recording)


def test_speedscope_reads_script_as_perfs_text(recording):
    path = recording.perch.folder / "out.linux-perf.txt"
    path.write_text(recording.read("script"))
    main_thread, io_thread = speedscope(path)
    assert {"main", "work", "step", RUST} <= set(main_thread["frames"])
    assert set(io_thread["frames"]) == {"main", "sys_read"}


def test_folded_stacks_count_periods(recording):
    assert recording.read("export", "--format", "folded").splitlines() == [
        '[truncated];odd:<"\\xff 19', "_start 1", "main;sys_read_[k] 200", "main;work;step 400",
        f"main;work;step;work;step;{RUST} 380"]
    assert recording.stacks("--weight", "period").total == 1000 * MS


def test_a_failed_export_loses_nothing(module_perch, recording):
    before = recording.path.read_bytes()
    assert "is a recording" in module_perch.run("export", "-o", "perch.data", status=1).stderr
    assert "No space left" in module_perch.run("export", "-o", "/dev/full", status=1).stderr
    assert recording.path.read_bytes() == before
