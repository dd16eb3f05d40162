"""The options that all reading commands share."""

import re

import pytest
from support import synthetic as s
from support.synthetic import MS, Frame, Segment, kernel, save, truncated

READ = Frame("read", "libc.so.6", file="/glibc/read.c")
WORK = Frame("work(int, int)", file="/home/me/app/work.c", inlined=(
    Frame("step", file="/home/me/app/step.h"), Frame("swap", file="/usr/include/swap.h")))


@pytest.fixture(scope="module")
def recording(module_perch):
    segment = Segment()
    segment.add(["main", WORK], 400)
    segment.add(["main", WORK, READ, kernel("sys_read")], 300, tid=11, comm="io", process="app",
                cpu=1, mode=s.SYSTEM)
    segment.add([Frame("eval", flags=s.INTERPRETER), "script"], 200, pid=20, comm="vm", cpu=2)
    segment.add([truncated(), kernel("flush")], 100, pid=30, comm="kworker", cpu=3, mode=s.SYSTEM)
    return save(module_perch, segment)


@pytest.mark.parametrize("options, kept", [
    ("--pid 10", 700), ("--pid 20,30", 300), ("--tid 11", 300), ("--comms io,vm", 500),
    ("--cpu 0,2-3", 700), ("--dsos app", 600), ("--dsos /opt/app", 600),
    ("--dsos [kernel.kallsyms]", 400), ("--dsos libc.so.6", 0),
    ("--dsos libc.so.6 --fold-kernel", 300), ("--symbols swap,script", 600), ("--symbols work", 0),
    ("--symbols work --no-inline", 400), ("--focus ^st.p$", 700), ("--focus read|eval", 500),
    ("--focus main --focus read", 300), ("--focus int", 0), ("--ignore read", 700),
    ("--focus work --ignore read", 400), ("--focus read --hide read", 300),
    ("--time 0.1,0.35", 250), ("--time ,0.2", 200), ("--time 0.9,", 100), ("--time 10%-50%", 400),
    ("--time 25%/4", 250), ("--time 0%-10%,5%-20%,90%-100%", 300), ("--state waiting", 0),
    ("--time 30%-50% --tid 11", 100),
])
def test_filters_keep_the_same_samples_in_every_command(recording, options, kept):
    options = options.split()
    assert recording.stacks(*options).total == kept
    assert sum(row["self"] for row in recording.report(*options)["rows"]) == kept
    assert recording.read("script", "-G", *options).count("\n") == kept


def test_a_full_name_with_commas_is_one_name(recording):
    assert recording.stacks("--no-inline", "--symbols", "work(int, int)").total == 400


def test_shares_stay_shares_of_the_whole_unless_relative(recording):
    assert recording.rows("--pid", "20")["script"]["self_percent"] == 20
    relative = recording.rows("--pid", "20", "--percentage", "relative")
    assert relative["script"]["self_percent"] == 100
    assert "kept 200 samples (20.0%)" in recording.read("report", "--pid", "20")


@pytest.mark.parametrize("options, expected", [
    ("--tid 10", ["main;work;step;swap 400"]),
    ("--tid 11 --no-inline", ["main;work;read;sys_read_[k] 300"]),
    ("--tid 11,30 --fold-kernel", ["[truncated];flush_[k] 100", "main;work;step;swap;read 300"]),
    ("--pid 10,20 --mine /home/me/app", ["eval;script 200", "main;work;step 700"]),
    ("--pid 10 --mine=/home/me/app/ --no-inline", ["main;work 700"]),
    ("--pid 10 --hide ^s", ["main;work 400", "main;work;read 300"]),
    ("--pid 20,30 --hide .", ["[hidden] 200", "[truncated] 100"]),
    ("--pid 20 --hide-interpreter", ["script 200"]),
    ("--tid 11 --hide ^[^m] --by state,process,thread", ["running;app (10);io (11);main 300"]),
])
def test_options_shape_the_stacks(recording, options, expected):
    assert recording.read("export", *options.split()).splitlines() == expected


def test_an_inlined_function_owns_its_time_and_is_marked(recording):
    assert recording.rows()["swap"]["inlined"] and not recording.rows()["work"]["inlined"]
    assert re.search(r"40.0% .* swap \[inlined\]", recording.read("report"))


def test_mine_is_the_current_folder_by_default(perch):
    own = Frame("own", file=f"{perch.folder}/src/own.c")
    recording = save(perch, Segment().add([own, READ]))
    assert recording.read("export", "--mine") == perch.run("export", "--mine", "perch.data").stdout
    assert recording.read("export", "--mine") == "own 1\n"
    assert "changes nothing" in perch.run("export", "--mine", f"{perch.folder}/sr").stderr


def test_bad_filters_are_named(perch):
    save(perch, Segment(start=0).add("f"))
    assert "--focus: '(' is not a regular" in perch.run("report", "--focus", "(", status=2).stderr
    assert "has no times" in perch.run("report", "--time", "1,2", status=1).stderr


@pytest.fixture
def wall(perch):
    def waiting_in(*callers):
        return [*callers, Frame("futex_wait", "libc.so.6"), kernel("schedule")]

    segment = Segment(flags=s.WALL).add("main compute", 500)
    segment.wait("main compute", 100 * MS, s.RUNNABLE)
    segment.wait(waiting_in("main", "lock_row"), 1000 * MS)
    segment.wait(waiting_in("main", "flush"), 400 * MS)
    for tid in (11, 12):
        segment.wait(waiting_in("pool", "next_job"), 1000 * MS, tid=tid, comm="idler", time=0)
    return save(perch, segment)


def test_real_time_is_split_by_state(wall):
    assert "12.5% running, 2.5% runnable, 85.0% waiting" in wall.read("report")
    rows = wall.report("--sort", "state")["rows"]
    assert [(row["state"], row["self"]) for row in rows] == [
        ("waiting", 3400), ("running", 500), ("runnable", 100)]
    assert rows[0]["self_low"] == rows[0]["self_high"] == 85
    assert wall.stacks("--state", "running,runnable").pairs == [(("main", "compute"), 600)]
    assert wall.stacks("--by", "state").through("runnable", "compute").total == 100


def test_waits_are_ranked_by_their_paths(wall):
    _, ranked, functions = wall.read("report").split("\n\n")
    assert "function" in functions
    waits = ranked.split("where, then its callers\n")[1].splitlines()
    assert [" ".join(line.split()) for line in waits] == [
        "50.0% 2.00 s idler +1 futex_wait ← next_job ← pool",
        "25.0% 1.00 s app futex_wait ← lock_row ← main",
        "10.0% 400 ms app futex_wait ← flush ← main",
        "--no-idle leaves out the threads that never ran."]


def test_a_path_is_shown_until_it_differs_from_the_others(perch):
    shared = " ".join(f"f{number}" for number in range(10))
    segment = Segment(flags=s.WALL).wait(f"a b c {shared} other", s.SECOND)
    segment.wait(f"a b left {shared}", s.SECOND).wait(f"a b right {shared}", s.SECOND)
    text = save(perch, segment).read("report")
    assert "f0 ← left ← b ← …" in text and "f0 ← right ← b ← …" in text and "f3 ← …" in text


def test_a_range_of_time_cuts_waits(wall):
    stacks = wall.stacks("--time", "0.9,1.7")
    expected = {"lock_row": 700, "flush": 100, "next_job": 200, "compute": 0}
    assert {name: stacks.through(name).total for name in expected} == expected


def test_threads_that_never_ran_can_be_left_out(wall):
    assert wall.stacks("--no-idle").total == 2000
    assert "next_job" not in wall.read("report", "--no-idle")


def test_short_waits_add_up_in_folded_stacks(perch):
    segment = Segment(flags=s.WALL)
    for number in range(100):
        segment.wait(f"f{number}", 300_000)
    recording = save(perch, segment)
    assert recording.stacks().total == 30
    assert recording.stacks("--weight", "period").total == 30 * MS


@pytest.mark.parametrize("name", ["main.(*T).run", "Map::operator[]"])
def test_a_pasted_name_that_is_no_regular_expression_stands_for_itself(perch, name):
    recording = save(perch, Segment().add(["main", name], 30).add("main other", 70))
    assert recording.stacks("--focus", name).total == 30
    assert recording.stacks("--ignore", name).total == 70
