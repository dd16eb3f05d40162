"""The recorder's own threads under ThreadSanitizer, and attaching over and over."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from support.harness import ROOT, wait_until
from support.marks import BPF_SAMPLER, IS_ROOT, give_up
from support.served import Attached, Served

CHECKED_PERCH = Path(os.environ.get("PERCH_TSAN", ROOT / "build" / "tsan" / "perch"))
ATTACHING = [BPF_SAMPLER, "perf", "ptrace"]
ROUNDS = int(os.environ.get("ATTACH_ROUNDS", 200))  # 600 gives each sampler 200


@pytest.fixture(scope="module")
def served(module_perch):
    return module_perch.compile("served.c", "-g")


@pytest.fixture
def checked(perch):
    """A race ends it with status 66. ThreadSanitizer needs addresses that are not too random."""
    if not CHECKED_PERCH.exists():
        give_up("needs the build that 'make test-commands' makes")
    assert b"__tsan_init" in CHECKED_PERCH.read_bytes()
    perch.program = perch.folder / "checked-perch"
    perch.program.write_text(f'#!/bin/sh\nexec setarch -R {CHECKED_PERCH} "$@"\n')
    perch.program.chmod(0o755)
    perch.environment["TSAN_OPTIONS"] = "halt_on_error=1 atexit_sleep_ms=0"
    return perch


@pytest.mark.parametrize("sampler", [*ATTACHING, "signal"])
def test_no_race_with_waits_lines_children_and_rotation(checked, served, sampler):
    flags = ("--sampler", sampler, "--wall", "--rotate", 0.3)
    checked.run("record", *flags, "-o", "pieces/", "--", "sh", "-c", "$0 burst & $0 burst; wait",
                served)
    recording = checked.open("pieces")
    assert recording.stacks().through("burst", "first_phase").total > 10
    assert "served.c:" in recording.read("report", "--sort", "srcline")


@pytest.mark.parametrize("sampler", ATTACHING)
def test_no_race_while_attached_and_controlled(checked, served, sampler):
    server = Served(checked.spawn, served, "keeps_starting_threads")
    recorder = Attached(checked, "--sampler", sampler, "--wall", "-p", server.pid)
    for verb in ("stop", "start", "snapshot"):
        server.work()
        checked.run("ctl", verb, recorder.process.pid)
    server.work()
    assert recorder.finish().stacks().through("keep_starting").total


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_no_race_with_a_runtime(checked):
    script = "function spin() { while (process.cpuUsage().user < 6e5) Math.hypot(1, 2); } spin()"
    assert checked.record("node", "-e", script).stacks().through("spin").total


def test_no_race_in_top(checked, served):
    server = Served(checked.spawn, served, "keeps_starting_threads")
    shown = checked.run("top", "--stdio", "-p", server.pid, "-d", 0.3, "--iterations", 3).stdout
    assert "served" in shown


def tracers(pid):
    found = set()
    for task in Path(f"/proc/{pid}/task").iterdir():
        try:
            fields = dict(line.split(":\t", 1) for line in (task / "status").open())
            found |= {fields["TracerPid"].strip(), fields["State"][0]} - set("0RSDZX")
        except OSError:
            pass  # it has ended
    return found


def test_a_program_that_keeps_starting_threads_survives_every_attach(perch, served):
    """The samplers take turns. A round ends by its duration, an interrupt, or perch's death."""
    samplers = ["bpf"] * IS_ROOT + ["perf", "ptrace"]
    server = Served(perch.spawn, served, "keeps_starting_threads")
    for turn in range(ROUNDS):
        number, index = divmod(turn, len(samplers))
        flags = ("--sampler", samplers[index], "-p", server.pid)
        if number % 10 == 0:
            perch.run("record", *flags, "--wall", "--duration", 0.03)
            info = perch.open().info()
            assert info["complete"] and info["observations"]
        else:
            recorder = Attached(perch, *flags, *["--wall"] * (number % 2))
            killed = number % 10 in (4, 9)
            recorder.process.send_signal(signal.SIGKILL if killed else signal.SIGINT)
            _, said = recorder.process.communicate(timeout=60)
            assert killed or recorder.process.returncode == 0, said
        assert server.process.poll() is None, f"the program died in round {turn}"
    wait_until(lambda: not tracers(server.pid), "no thread is traced or stopped")
    server.work()
    server.end()
