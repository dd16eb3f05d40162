"""perch doctor says what is so, and its findings follow the conditions."""

import json
from pathlib import Path

import pytest
from support.marks import PARANOID, usual_paranoia

SETTINGS = Path("/proc/sys/kernel")


def findings(perch, *arguments, **options):
    text = perch.run("doctor", "--format", "json", *arguments, **options).stdout
    return {finding["topic"]: finding for finding in json.loads(text)["findings"]}


def test_every_topic_is_covered_and_each_gap_has_its_cost(perch):
    found = findings(perch)
    topics = {"PMU", "perf events", "capabilities", "seccomp", "lock limit", "tracefs", "sampler"}
    assert topics | {"debug information", "ptrace scope"} <= set(found)
    text = perch.run("doctor").stdout
    for finding in found.values():
        assert finding["ok"] or finding["cost"] in text
    assert f"perf_event_paranoid is {PARANOID}" in text


def test_root_is_bound_by_nothing(root_perch):
    found = findings(root_perch)
    for topic in ("perf events", "kernel samples", "whole machine", "tracefs", "lock limit"):
        assert found[topic]["ok"], found[topic]


@usual_paranoia
def test_an_ordinary_user_gets_the_commands(ordinary_perch):
    found = findings(ordinary_perch, under=("prlimit", "--memlock=65536", "--nofile=100"))
    assert found["perf events"]["ok"]
    assert found["kernel samples"]["remedy"] == "sudo sysctl kernel.perf_event_paranoid=1"
    assert found["whole machine"]["remedy"] == "sudo sysctl kernel.perf_event_paranoid=0"
    assert "perf_event_mlock_kb" in found["lock limit"]["remedy"]
    assert "--nofile" in found["open files"]["remedy"]


@pytest.mark.parametrize(
    "calls, answer, sampler",
    [
        ("perf_event_open", "EPERM", "(ptrace for a static or Go one), ptrace on attach"),
        (
            "perf_event_open, timer_create",
            "KILL",
            "(ptrace for a static or Go one), ptrace on attach",
        ),
        ("perf_event_open, ptrace", "ENOSYS", "(none for a static or Go one), none on attach"),
    ],
)
def test_a_seccomp_filter_is_found_out(perch, calls, answer, sampler):
    found = findings(perch, under=(perch.compile("forbid.c"), calls.replace(" ", ""), answer))
    assert found["seccomp"]["state"] == f"a filter refuses {calls}"
    assert "seccomp" in found["perf events"]["state"]
    assert found["sampler"]["state"] == f"signal for a command {sampler}"


@pytest.mark.parametrize(
    "flag, state", [("-g", "names and lines"), ("-O2", "but no lines"), ("-s", "only exported")]
)
def test_a_programs_debug_information(perch, flag, state):
    found = findings(perch, perch.compile("shares.c", flag))
    assert state in found["debug information"]["state"]
    assert found["debug information"]["ok"] == (flag == "-g")


def test_a_file_that_is_no_program(perch):
    assert "/etc/passwd" in perch.run("doctor", "/etc/passwd", status=1).stderr
