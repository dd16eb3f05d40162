"""Any event samples whole stacks."""

import re
import shutil
import signal

import pytest
from support.served import Attached, Served

WRITE = "syscalls:sys_enter_write"


@pytest.fixture(scope="module")
def program(module_perch):
    return module_perch.compile("served.c")


def test_every_call_of_a_burst_is_kept_with_its_stack(root_perch, program):
    recording = root_perch.record(program, "burst", flags=("-e", WRITE, "-c", 1))
    stacks = recording.stacks()
    assert stacks.total == stacks.through("_start", "main", "burst", "writes").total == 500
    row = recording.rows()["writes"]
    assert row["total_low"] == row["total_high"] == 100
    assert len(re.findall(r"count(: 0x0*|=)1\b", recording.read("script"))) == 500


def test_what_a_flood_loses_is_counted(root_perch, program):
    server = Served(root_perch.spawn, program, "flood")
    recorder = Attached(root_perch, "-e", WRITE, "--filter", "fd > 2", "-p", server.pid)
    recorder.process.send_signal(signal.SIGSTOP)
    server.work()
    recorder.process.send_signal(signal.SIGCONT)
    info = recorder.finish().info()
    assert info["samples"] > 0 and info["lost"] > 0
    assert info["samples"] + info["lost"] == 50000


@pytest.mark.parametrize(
    "events", ["page-faults/period=1/,cpu-clock", "{cpu-clock,page-faults/period=1/}"]
)
def test_two_events_stay_apart(perch, program, events):
    recording = perch.record(program, "burst", flags=("-e", events))
    faults = next(name for name in recording.info()["events"] if "page-faults" in name)
    assert recording.stacks("--event", faults).ending("burst", "faults").total == 300
    assert recording.stacks("--event", "cpu-clock").share("first_phase") > 80


def test_a_fixed_period_weighs_each_sample(perch, program):
    recording = perch.record(program, "burst", flags=("-e", "page-faults", "-c", 10))
    assert recording.stacks().ending("faults").total == pytest.approx(30, abs=2)
    assert recording.stacks("--weight", "period").ending("faults").total == pytest.approx(
        300, abs=20
    )


def test_a_self_tuning_period_still_adds_up(perch, program):
    recording = perch.record(program, "burst", flags=("-e", "page-faults", "-F", 4000))
    details = recording.info()["event_details"][0]
    assert details["period"] == 0 and details["weight"] > details["observations"] > 3


def test_a_probe_shows_who_calls_a_function(root_perch, program):
    stacks = root_perch.record(program, "burst", flags=("-e", f"uprobe:{program}:faults")).stacks()
    assert stacks.total == stacks.whole().ending("main", "burst", "faults").total == 1


def test_a_probe_does_not_keep_the_program_from_forking(root_perch, program):
    flags = ("-e", f"uprobe:{program}:faults")
    script = f"sh -c 'sleep 1; exec {program} burst' && echo forked"
    recording = root_perch.record("sh", "-c", script, flags=flags)
    assert recording.result.stdout == "forked\n"
    assert recording.stacks().ending("main", "burst", "faults").total == 1


def test_a_probe_keeps_to_the_one_process_without_inheritance(root_perch, program):
    flags = ("--no-inherit", "-e", f"uprobe:{program}:faults")
    script = f"sh -c 'sleep 0.1; exec {program} burst'; exec {program} burst"
    stacks = root_perch.record("sh", "-c", script, flags=flags).stacks()
    assert stacks.total == stacks.ending("main", "burst", "faults").total == 1


def test_a_probe_amid_a_group_does_not_hide_children_from_the_rest(root_perch, program):
    # Setting a probe replaces a page of code, which can cost the program that runs it a fault.
    other = shutil.copy(program, root_perch.folder / "other")
    group = f"{{cpu-clock,uprobe:{other}:faults,page-faults/period=1,name=faults/}}"
    recording = root_perch.record("sh", "-c", f"{program} burst; true", flags=("-e", group))
    assert recording.stacks("--event", "faults").ending("burst", "faults").total == 300


def test_cycles_without_a_pmu_become_cpu_time(perch, program):
    recording = perch.record(program, "burst", flags=("-e", "cycles"))
    has_pmu = "not supported" not in perch.run("stat", "-e", "cycles", "true").stderr
    assert has_pmu or (
        recording.info()["events"] == ["cpu-clock"] and "cycles" in recording.result.stderr
    )
    assert recording.stacks().share("first_phase") > 80
