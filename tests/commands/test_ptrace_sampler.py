"""The ptrace sampler, the choice between samplers, and real time on both fall-backs."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from support.confined import box_fixture, notes, seconds  # noqa: F401
from support.harness import PROGRAMS, wait_until
from support.served import Attached

PTRACE = ["--sampler", "ptrace"]


def status_of(pid, field):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return dict(line.split(":", 1) for line in lines)[field].split()[0]


def check_shares(recording, prefix=""):
    stacks = recording.stacks()
    assert recording.info()["sampler"] == "ptrace"
    assert stacks.percent(stacks.whole()) >= 99
    for name, share in [("sixty", 60), ("thirty", 30), ("ten", 10)]:
        assert stacks.share(f"{prefix}main", prefix + name) == pytest.approx(share, abs=3)


@pytest.mark.parametrize("flag, why", [("-static", "statically"), ("-m32", "instruction set")])
def test_what_cannot_be_preloaded_gets_true_shares(box, flag, why):
    recording = box.record(box.compile("shares.c", flag, output=f"shares{flag}"), 2)
    (line,) = [line for line in recording.result.stderr.splitlines() if "sampler" in line]
    for part in ("using the ptrace sampler", "241 Hz", "writes short", "perf: ", "signal: ", why):
        assert part in line
    check_shares(recording)
    assert recording.rows()["sixty"]["self_percent"] == pytest.approx(60, abs=6)


def test_a_go_program_gets_true_shares(box):
    build = ["go", "build", "-o", box.folder / "go-shares", PROGRAMS / "shares.go"]
    subprocess.run(build, check=True, env={**os.environ, "CGO_ENABLED": "0"})
    recording = box.record("./go-shares")
    assert "is a Go program" in notes(recording)
    check_shares(recording, "main.")


@pytest.mark.parametrize(
    "name", ["sleeper", "signals_itself", "handles", "handles_and_blocks", "sandbox"]
)
def test_the_program_notices_nothing(box, name):
    recording = box.record_unchanged(box.compile("signals.c"), name, flags=[*PTRACE, "-F", 2000])
    assert seconds(recording, recording.stacks()) > 0.2


def test_threads_are_weighed_by_their_cpu_time(box):
    stacks = box.record(box.compile("signals.c"), "one_then_eight", flags=PTRACE).stacks()
    assert stacks.share("alone") == pytest.approx(50, abs=4)


def test_system_time_is_told_from_user_time(box):
    recording = box.record(box.compile("signals.c"), "half_in_calls", flags=PTRACE)
    assert recording.stacks().share("in_calls") == pytest.approx(50, abs=8)
    assert recording.rows()["read"]["sys_percent"] > 75


def test_children_and_execs_are_followed(box):
    shares, static = box.compile("shares.c"), box.compile("shares.c", "-static", output="static")
    script = f"{shares} 0.3 & {static} 0.3; wait; exec {shares} 0.3"
    recording = box.record("sh", "-c", script, flags=PTRACE)
    for comm, time in [("shares", 0.6), ("static", 0.3)]:
        stacks = recording.stacks("--comms", comm).whole().through("main", "work")
        assert seconds(recording, stacks) == pytest.approx(time, abs=0.1)


def start_spinning(box):
    program = box.perch.spawn(box.compile("shares.c"), 100)
    return program, Attached(box.perch, "-F", 2000, "-p", program.pid, under=box.under())


def switches(program):
    return int(status_of(program.pid, "voluntary_ctxt_switches"))


def wait_for_stops(program):
    before = switches(program)
    wait_until(lambda: switches(program) > before + 30, "it has been stopped often")


def test_attaching_and_job_control(box):
    program, recorder = start_spinning(box)
    assert "using the ptrace sampler" in recorder.said
    for _ in range(5):
        wait_for_stops(program)
        program.send_signal(signal.SIGSTOP)
        assert os.WIFSTOPPED(os.waitpid(program.pid, os.WUNTRACED)[1])
        wait_until(lambda: status_of(program.pid, "State") == "T", "it stands still")
        program.send_signal(signal.SIGCONT)
    program.terminate()
    assert program.wait(60) == -signal.SIGTERM
    assert recorder.finish(interrupt=False).stacks().whole().share("main", "sixty") > 95


def test_the_program_goes_on_when_perch_is_killed(box):
    for _ in range(3):
        program, recorder = start_spinning(box)
        wait_for_stops(program)
        recorder.process.kill()
        recorder.process.wait()
        assert (status_of(program.pid, "State"), status_of(program.pid, "TracerPid")) == ("R", "0")
        program.kill()


def test_a_sleeping_process_is_never_woken(box):
    program = box.perch.spawn("sleep", 100)
    wait_until(lambda: "nanosleep" in Path(f"/proc/{program.pid}/wchan").read_text(), "it sleeps")
    before = switches(program)
    flags = ["--wall", "-p", program.pid, "--duration", 0.5]
    box.perch.run("record", *flags, under=box.under())
    recording = box.perch.open()
    assert switches(program) == before
    assert seconds(recording, recording.stacks().through("clock_nanosleep")) > 0.3
    program.kill()


@pytest.mark.parametrize("sampler", ["signal", "ptrace"])
def test_real_time_goes_to_the_stacks_that_wait(box, sampler):
    flags = ["--wall", "--sampler", sampler]
    recording = box.record(box.compile("signals.c"), "waits", flags=flags)
    duration = recording.info()["duration_seconds"]

    def time(state, *frames):
        return seconds(recording, recording.stacks("--state", state).whole().through(*frames))

    assert time("waiting", "main", "long_nap") == pytest.approx(0.6, abs=0.1)
    assert time("waiting", "main", "short_naps") == pytest.approx(0.6, abs=0.15)
    assert time("running", "main", "busy") == pytest.approx(0.3, abs=0.06)
    assert 1.3 < time("waiting", "idle") / 50 <= duration


def test_a_wait_keeps_its_stack_when_the_recorder_is_held_up(box):
    flags = ["--wall", "--sampler", "signal"]
    recording = box.record(box.compile("signals.c"), "stalls_recorder", flags=flags)
    children = recording.report("--focus", "nap_unwatched", "--sort", "pid")["rows"]
    # Of each 200 ms, those before perch was let go are lost if it had not yet found the child.
    assert len(children) == 8 and min(child["self"] for child in children) > 100, children


@pytest.mark.parametrize("errno", ["EPERM", "KILL"])
def test_where_nothing_works_each_reason_is_given(box, errno):
    static = box.compile("shares.c", "-static", output="static")
    (line,) = box.record(static, also="ptrace", errno=errno, status=125).result.stderr.splitlines()
    for part in ("perf: ", "perf_event_open", "signal: static is linked", "refuses ptrace"):
        assert part in line


@pytest.mark.parametrize(
    "flags, reason",
    [(["-e", "page-faults"], "not page-faults"), (["-G", "/"], "not whole CPUs or cgroups")],
)
def test_what_needs_perf_events_does_not_fall_back(box, flags, reason):
    said = box.record("touch", "ran", flags=flags, status=125).result.stderr
    assert "perf_event_open" in said and reason in said
    assert not (box.folder / "ran").exists()


def test_a_named_sampler_is_not_replaced(box):
    said = box.record("true", flags=["--sampler", "perf"], status=125).result.stderr
    assert "cannot use the perf sampler" in said and "signal" not in said


def test_a_missing_command_is_its_own_error(box):
    assert "command not found" in box.record("no-such-command", status=127).result.stderr


def test_unseen_time_in_the_kernel_suggests_the_signal_sampler(box):
    recording = box.perch.record(box.compile("signals.c"), "half_in_calls")
    if not recording.info()["event_details"][0]["user_only"]:
        pytest.skip("needs perf events for user space only, as with perf_event_paranoid at 2")
    assert "--sampler signal" in recording.result.stderr
