"""report and info, on recordings with exactly known content."""

import csv
import json
import os
import pty
import re
import subprocess

import pytest
from support import synthetic as s
from support.synthetic import Frame, Segment, kernel, save, truncated


@pytest.fixture
def simple(perch):
    segment = Segment().property("command", "./app 1")
    segment.add("main work hot", 600).add("main work warm", 250).add("main other warm", 50)
    segment.add(["main", Frame("read", "libc.so.6"), kernel("sys_read")], 100, mode=s.SYSTEM,
                tid=11, comm="reader", cpu=1)
    return save(perch, segment)


def tree_of(recording, *options):
    return [(n["depth"], n["symbol"], n["total"]) for n in recording.report(*options)["tree"]]


def test_rows_have_self_total_system_and_intervals(simple):
    report = simple.report()
    assert (report["event"], report["samples"]) == ("cpu-clock", 1000)
    assert [(r["symbol"], r["dso"], r["self"], r["total"]) for r in report["rows"][:4]] == [
        ("hot", "app", 600, 600), ("warm", "app", 300, 300), ("sys_read", "[kernel]", 100, 100),
        ("main", "app", 0, 1000)]
    rows = simple.rows()
    assert (rows["hot"]["self_low"], rows["hot"]["self_high"]) == (56.9309, 62.9925)
    assert [rows[name]["sys_percent"] for name in ("hot", "main", "read")] == [0, 10, 100]


def test_text_has_the_header_and_the_figures(simple):
    lines = simple.read("report", "--stdio").splitlines()
    assert lines[0] == ("1,000 samples of cpu-clock at 1,000 Hz, 1.00 s of CPU. "
                        "100% of stacks whole, none lost.")
    assert lines[2].split() == ["self", "time", "total", "sys", "function", "module"]
    assert lines[3].split() == "60.0% ±3.1 600 ms 60.0% ±3.1 0% hot app".split()
    assert simple.read("report", "-q", "--children").splitlines()[1].split()[-2] == "main"
    assert "main" not in simple.read("report", "--no-children")
    assert "sys_read" not in simple.read("report", "--percent-limit", "20")


def test_sort_keys_come_in_any_order(simple):
    rows = simple.report("--sort", "dso,tid,cpu,comm,state,pid")["rows"]
    assert list(rows[0])[:6] == ["dso", "tid", "cpu", "comm", "state", "pid"]
    assert [(*list(row.values())[:6], row["self"], row["total"]) for row in rows] == [
        ("app", 10, 0, "app", "running", 10, 900, 900),
        ("[kernel]", 11, 1, "reader", "running", 10, 100, 100),
        ("app", 11, 1, "reader", "running", 10, 0, 100),
        ("libc.so.6", 11, 1, "reader", "running", 10, 0, 100)]


def test_sorting_by_source_and_address(perch):
    first, second = (Frame("f", file="/src/a.c", line=line, start=0x100) for line in (3, 9))
    recording = save(perch, Segment().add([first], 3).add([second], 2).add([first, first]))

    def by(key):
        return [(row[key], row["total"]) for row in recording.report("--sort", key)["rows"]]

    assert by("srcline") == [("a.c:3", 4), ("a.c:9", 2)]
    assert by("srcfile") == [("a.c", 6)]
    assert by("address") == [("0x103", 4), ("0x109", 2)]


def test_a_reused_pid_is_two_processes(perch):
    recording = save(perch, Segment().add("f", 2).add("f", 1, born=2).add("f", 4, comm="renamed"))
    assert [row["self"] for row in recording.report("--sort", "pid")["rows"]] == [6, 1]


def test_trees_of_callees_and_callers(simple):
    assert tree_of(simple, "-g")[:5] == [
        (0, "main", 1000), (1, "work", 850), (2, "hot", 600), (2, "warm", 250), (1, "read", 100)]
    assert tree_of(simple, "-g", "graph,20,caller") == tree_of(simple, "-g")[:4]
    assert tree_of(simple, "--callers", "warm") == [
        (0, "warm", 300), (1, "work", 250), (2, "main", 250), (1, "other", 50), (2, "main", 50)]
    assert tree_of(simple, "--callees", "work", "--depth", "1") == [(0, "work", 850)]
    assert tree_of(simple, "-g", "callee") == tree_of(simple, "--callers")
    assert tree_of(simple, "--callers")[:2] == [(0, "hot", 600), (1, "work", 600)]
    assert simple.read("report", "-g", "none") == simple.read("report")
    assert re.search(r"25.0% .*│  └─ warm", simple.read("report", "-g"))


def test_an_unknown_function_gets_the_nearest_name(perch, simple):
    assert "did you mean 'warm'" in perch.run("report", "--callers", "wram", status=1).stderr


def test_the_deepest_stack_stays_readable(perch):
    segment = Segment()
    stack = segment.stack("main")
    for depth in range(32767):
        stack = segment.stack("ping pong", stack)
        segment.add(stack, depth % 8 == 0)
    recording = save(perch, segment.add(segment.stack("leaf", stack), 4096))
    assert recording.rows()["ping"]["total_percent"] == 100
    tree = recording.read("report", "-g").splitlines()
    assert len(tree) < 12 and "frames of recursion through ping, pong" in tree[-3]
    assert "leaf" in tree[-1]
    assert len(recording.read("report", "--callers", "leaf").splitlines()) < 12
    assert len(recording.read("report", "-g", "callee").splitlines()) < 40


def test_samples_are_weighted_and_intervals_follow_observations(perch):
    recording = save(perch, Segment().add("heavy", 50, weight=9 * s.MS).add("light", 50))
    heavy = recording.rows()["heavy"]
    assert (heavy["self"], heavy["self_percent"]) == (450, 90)
    assert heavy["self_high"] - heavy["self_low"] > 12  # 500 equal samples would give 5
    assert "at 1,000 Hz (really 200 Hz)" in recording.read("report")


def test_the_header_says_what_bends_the_figures(perch):
    segment = Segment(flags=s.USER_ONLY).property("note", "fell back on frame pointers")
    segment.add("main f", 800).add([truncated(3), "g"], 150).add([Frame("j", flags=s.DOUBTFUL)], 50)
    segment.tally(s.LOST, 250).tally(s.THROTTLED, 2).tally(s.TOTAL, 4 * s.SECOND)
    recording = save(perch, segment)
    text = recording.read("report")
    for fact in ("85.0% of stacks whole, 250 lost (20.0%), throttled 2 times",
                 "15.0%, code with no unwind table", "75.0% of the CPU time (3.00 s) went unseen",
                 "5.0% of samples are in code marked [doubtful]", "j [doubtful]",
                 "Note: fell back on frame pointers."):
        assert fact in text
    assert re.search(r" -  f +app", text)
    info = recording.info()
    counts = {"samples": 1000, "lost": 250, "throttled": 2, "truncated": 150, "doubtful": 50}
    assert {key: info[key] for key in counts} == counts
    assert info["truncated_by_reason"] == {"no_unwind_info": 150} and info["unseen_percent"] == 75


def test_too_few_samples_say_how_long_to_record(perch, simple):
    assert "Too few" not in simple.read("report")
    text = save(perch, Segment().add("f", 12).add("g", 8)).read("report")
    assert "Too few samples to rank. Record 50 times as long (about 1.00 s)" in text
    empty = save(perch, Segment())
    assert empty.read("report").startswith("No samples") and empty.report()["rows"] == []


def test_events_have_a_table_each(perch):
    segment = Segment().add("f", 500)
    faults = segment.event("page-faults:u", s.COUNT, period=1, frequency=0)
    recording = save(perch, segment.add("g", 7, event=faults, exact=True))
    first, second = recording.read("report").split("7 samples of page-faults:u.")
    assert " f " in first and " g " not in first and " g " in second and "±" not in second
    assert recording.stacks("--event", "page-faults").pairs == [(("g",), 7)]
    assert "one of 2 events" in perch.run("export").stderr
    assert "it has cpu-clock, page-faults:u" in perch.run("report", "--event", "x", status=1).stderr
    assert recording.info()["events"] == ["cpu-clock", "page-faults:u"]


def test_one_function_merges_across_segments_and_clones(perch):
    inlined = Frame("main", inlined=(Frame("parse", file="/src/sub/../a.c"),))
    first = Segment().add([Frame("parse", file="/src/a.c")], 3).add([inlined], 1)
    second = Segment(start=200 * s.SECOND).add([Frame("parse.cold", file="/src/a.c")], 2)
    recording = save(perch, first, second)
    assert [(r["symbol"], r["self"], r["inlined"]) for r in recording.report()["rows"]] == [
        ("parse", 6, False), ("main", 0, False)]
    assert recording.info()["duration_seconds"] == 0.006
    assert set(recording.rows("--full-names")) == {"main", "parse", "parse.cold"}


@pytest.mark.parametrize("first, second, qualifiers", [
    (Frame("init", file="/src/a.c", start=0x100), Frame("init", file="/src/b.c", start=0x200),
     ["a.c", "b.c"]),
    (Frame("init", start=0x100), Frame("init", start=0x200), ["0x100", "0x200"]),
    (Frame("f", inlined=(Frame("init", file="/a.c"),)),
     Frame("g", inlined=(Frame("init", file="/b.c"),)), ["a.c", "b.c"]),
    (Frame("app+0x100", flags=s.UNNAMED, build_id="01"),
     Frame("app+0x100", flags=s.UNNAMED, build_id="02"), [None, None]),
    (Frame("main.hot", file="/a.go"), Frame("main.hot.cold", file="/a.go"), [None, None]),
])
def test_different_functions_do_not_merge(perch, first, second, qualifiers):
    rows = save(perch, Segment().add([first], 2).add([second], 1)).report()["rows"][:2]
    assert [(row["self"], row.get("qualifier")) for row in rows] == list(zip((2, 1), qualifiers))


def test_names_are_short_and_instantiations_merge(perch):
    names = [f"void std::sort<std::vector<{kind}>::iterator>(int)" for kind in ("int", "char")]
    tiers = [Frame(name, "[jit]", kind=s.JIT, short_name="run") for name in ("JS:~run", "JS:*run")]
    segment = Segment()
    for frame in (*names, *tiers):
        segment.add([frame])
    recording = save(perch, segment)
    assert recording.stacks().pairs == [(("run",), 2), (("std::sort<...>",), 2)]
    assert recording.stacks("--full-names").names() == {*names, "JS:~run", "JS:*run"}


def test_names_stay_text(perch):
    name = b"=a;b<c>&\"d\",'e'\x1b[2J\n\xff\xc3\xa9"
    recording = save(perch, Segment().add([Frame(name, "=lib")], comm=name))
    printable = "=a;b<c>&\"d\",'e'\\x1b[2J\\x0a\\xffé"
    assert list(recording.rows()) == ["=a;b<c>&\"d\",'e'\x1b[2J\n\\xffé"]
    assert recording.read("export") == printable.replace(";", ":") + " 1\n"
    table = list(csv.DictReader(recording.read("report", "--format", "csv").splitlines()))
    assert [(r["symbol"], r["dso"], r["self"]) for r in table] == [("'" + printable, "'=lib", "1")]
    for command in (["report"], ["report", "-g", "--by", "thread"], ["report", "-s", "pid"],
                    ["script"], ["script", "-D"], ["diff", "perch.data"]):
        text = recording.read(*command)
        assert printable in text and "\x1b" not in text


def on_a_terminal(perch, *arguments, **environment):
    outer, inner = pty.openpty()
    subprocess.run(["stty", "cols", "70"], stdin=inner, check=True)
    perch.run(*arguments, stdout=inner, env={"TERM": "xterm", "PAGER": "", **environment})
    os.close(inner)
    with open(outer, "rb", buffering=0) as screen:
        return screen.read(1 << 16).decode()


def test_colour_pager_and_width_only_on_a_terminal(perch):
    recording = save(perch, Segment().add(["start_" + "x" * 100 + "_end"], 500))
    assert "\x1b[" in on_a_terminal(perch, "report", "--stdio")
    plain = on_a_terminal(perch, "report", "--stdio", NO_COLOR="1")
    assert "\x1b" not in plain and re.search("sta\\w*…x+_end", plain)
    assert max(map(len, plain.splitlines())) <= 70
    assert "OF STACKS" in on_a_terminal(perch, "report", "--stdio", PAGER="tr a-z A-Z").replace(
        "\r\n", " ")
    piped = perch.run("report", env={"TERM": "xterm", "PAGER": "tr a-z A-Z"}).stdout
    assert piped == recording.read("report") and "x" * 100 in piped


def test_info_as_text(simple):
    text = simple.read("info")
    for pattern in (r"command +\./app 1", r"duration +1\.00 s", r"threads +2", r"complete +yes",
                    r"900 +100.0% .*/opt/app"):
        assert re.search(pattern, text)


def test_inputs_may_be_operands_folders_lists_or_a_pipe(perch):
    (perch.folder / "runs").mkdir()
    (perch.folder / "runs" / "notes.txt").write_text("no recording")
    for count, name in enumerate(("runs/1", "runs/2", "runs/2.old"), 1):
        save(perch, Segment().add("f", count), name=name)
    for words in (["runs"], ["runs/1", "runs/2"], ["-i", "runs/1,runs/2"],
                  ["-i", "runs/1", "-i", "runs/2"]):
        assert perch.run("export", *words).stdout == "f 3\n"
    cat = perch.spawn("cat", "runs/2", stdout=subprocess.PIPE)
    assert perch.run("export", "-i", "-", stdin=cat.stdout).stdout == "f 2\n"
    assert " f " in perch.run("report", "--callers", "runs/1").stdout


def test_a_cut_file_opens_and_says_so(perch, simple):
    simple.path.write_bytes(simple.path.read_bytes()[:-5])
    assert "cut short" in simple.read("report") and not simple.info()["complete"]
    result = perch.run("report", "--format", "json")
    assert "cut short" in result.stderr and json.loads(result.stdout)["samples"] == 1000


@pytest.mark.parametrize("words, status, message", [
    ([], 1, "there is no perch.data here: make one with 'perch record"),
    (["-i", "absent"], 1, "cannot open absent: No such file"),
    (["-i", "."], 1, "holds no recordings"),
    (["-i", "/bin/true"], 1, "/bin/true: "),
    (["--sort", "size"], 2, "unknown key 'size'"),
    (["--time", "2,1"], 2, "does not end after it starts"),
    (["--time", "soon"], 2, "is not START,END"),
    (["--pid", "x"], 2, "is not a number"),
    (["--focs", "x"], 2, "did you mean --focus"),
    (["-g", "fractal"], 2, "'fractal' is not supported"),
    (["--mem-mode"], 2, "--mem-mode is not supported"),
])
def test_a_mistake_gets_one_line(perch, words, status, message):
    result = perch.run("report", *words, status=status)
    assert message in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


def test_frames_that_are_no_code_have_names_among_the_modules(perch):
    recording = save(perch, Segment().add([truncated(), "work"], 70).add([truncated()], 30))
    rows = recording.report("--sort", "dso", "--by", "state")["rows"]
    assert {row["dso"]: row["self"] for row in rows} == {"app": 70, "[truncated]": 30, "running": 0}
    assert recording.rows()["[truncated]"]["dso"] == ""


@pytest.mark.parametrize("unnamed, is_said", [(260, True), (90, False)])
def test_a_stripped_binary_is_pointed_out(perch, unnamed, is_said):
    stripped = Frame("libdb.so+0x10", "libdb.so", flags=s.UNNAMED)
    recording = save(perch, Segment().add(["main", stripped], unnamed).add("main", 1000 - unnamed))
    said = re.findall(r"(\S+) is in functions of (\S+) that have no", recording.read("report"))
    assert said == ([("26.0%", "libdb.so")] if is_said else [])
