"""Processes come and go, fail and are interrupted; the recording and the program stay right."""

import os
import pty
import re
import signal
import subprocess

import pytest
from support.harness import wait_until

PERF = ("--sampler", "perf")


@pytest.fixture(scope="module")
def program(module_perch):
    # Not position-independent, so that both programs have their code at the same addresses.
    return module_perch.compile("processes.c", "-no-pie")


@pytest.fixture
def other(perch):
    return perch.compile("shares.c", "-no-pie", output="other")


def start_recording(perch, *command, flags=(), **options):
    """Returns once the program says that it is ready."""
    recorder = perch.start("record", *flags, "--", *command, start_new_session=True, **options)
    assert recorder.stdout.readline() == "ready\n"
    return recorder


def group_is_empty(recorder):
    return (
        subprocess.run(
            ["pgrep", "-g", str(recorder.pid), "-r", "RSD"], capture_output=True
        ).returncode
        == 1
    )


def end_group(recorder):
    os.killpg(recorder.pid, signal.SIGKILL)


def test_true_shares_read_within_two_points(perch):
    report = perch.record(perch.compile("shares.c"), 2).report()
    assert report["samples"] > 1500
    rows = {row["symbol"]: row for row in report["rows"]}
    for name, share in {"sixty": 60, "thirty": 30, "ten": 10}.items():
        assert rows[name]["total_percent"] == pytest.approx(share, abs=2)


def test_a_forked_child_is_named_by_its_parents_mappings(perch, program):
    recording = perch.record(program, "forks")
    assert recording.stacks().share("main", "forks", "in_child") == pytest.approx(50, abs=8)
    rows = recording.report("--sort", "symbol,pid")["rows"]
    assert len({row["pid"] for row in rows if row["symbol"] in ("in_child", "in_parent")}) == 2


@pytest.mark.parametrize("scenario", ["exec_from_main", "exec_from_thread"])
def test_an_exec_changes_the_names_from_then_on(perch, program, other, scenario):
    recording = perch.record(program, scenario)
    before, after = (recording.stacks("--comms", name) for name in ("processes", "other"))
    assert before.share("execs", "in_parent") > 90 and before.total > 150
    assert after.share("main", "work") > 90 and after.total > 150


def test_a_reused_pid_is_another_process(root_perch, program, other):
    reuse = "echo 99 > /proc/sys/kernel/ns_last_pid"  # of this namespace alone
    script = f"{reuse}; {program} fails; {reuse}; {other} 0.2; true"
    namespace = ("unshare", "--pid", "--fork", "--mount-proc")
    recording = root_perch.record("sh", "-c", script, under=namespace)
    stacks = recording.stacks("--pid", "100")
    assert stacks.share("fails", "in_parent") == pytest.approx(50, abs=8)
    assert stacks.share("main", "work") == pytest.approx(50, abs=8)


def test_hundreds_of_short_children_are_named_and_whole(perch, program, other):
    recording = perch.record(program, "short_children")
    stacks = recording.stacks("--comms", "other")
    assert stacks.through("_start", "main", "work").total > 600
    assert stacks.percent(stacks.whole()) > 98
    assert "[unknown]" not in {row["dso"] for row in recording.report()["rows"]}


def test_children_shorter_than_a_period_are_stated_as_unseen(perch, program):
    recording = perch.record(program, "tiny_children", flags=(*PERF, "-F", 97))
    assert recording.info()["unseen_percent"] > 20
    assert re.search(r"\d% of the CPU time .* unseen", recording.read("report"))


def test_threads_are_sampled_after_the_main_thread_exits(perch, program):
    stacks = perch.record(program, "main_exits_first").stacks()
    assert stacks.whole().through("in_thread").total > 200


@pytest.mark.parametrize("scenario, status", [("fails", 42), ("aborts", 134), ("is_killed", 137)])
def test_a_bad_end_is_passed_on_and_leaves_a_recording(perch, program, scenario, status):
    recording = perch.record(program, scenario, status=status)
    assert recording.info()["complete"]
    assert recording.stacks().share("main", scenario, "in_parent") > 90


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_one_interrupt_reaches_the_program_once(perch, program, send):
    recorder = start_recording(perch, program, "cleans_up")
    send(recorder.pid, signal.SIGINT)
    assert recorder.wait(60) == 11
    assert perch.open().stacks().through("cleans_up", "in_child").total > 200
    assert group_is_empty(recorder)


def test_ctrl_c_on_a_terminal_reaches_the_program_once(perch, program):
    keyboard, terminal = pty.openpty()
    recorder = perch.start(
        "record", "--", program, "cleans_up", under=("setsid", "--ctty"), stdin=terminal
    )
    assert recorder.stdout.readline() == "ready\n"
    os.write(keyboard, b"\x03")
    assert recorder.wait(60) == 11
    os.close(keyboard)
    os.close(terminal)


def test_a_second_interrupt_ends_a_stubborn_program(perch, program):
    recorder = start_recording(perch, program, "ignores_signals")
    os.killpg(recorder.pid, signal.SIGINT)
    while "Ctrl-C again" not in recorder.stderr.readline():
        assert recorder.poll() is None
    os.killpg(recorder.pid, signal.SIGINT)
    assert recorder.wait(60) == 128 + signal.SIGKILL
    assert group_is_empty(recorder)
    assert perch.open().info()["complete"]


def cpu_seconds(pid):
    with open(f"/proc/{pid}/schedstat") as file:
        return int(file.read().split()[0]) / 1e9


def command_pid(recorder):
    return int(subprocess.check_output(["pgrep", "-P", str(recorder.pid), "-x", "processes"]))


def test_a_killed_recorder_leaves_all_but_the_last_second_named(perch, program):
    recorder = start_recording(perch, program, "spins")
    pid = command_pid(recorder)
    wait_until(lambda: cpu_seconds(pid) > 2, "the program has run for a while")
    used = cpu_seconds(pid)
    recorder.kill()
    recorder.wait()
    wait_until(lambda: cpu_seconds(pid) > used + 0.1, "the program has run on, unharmed")
    end_group(recorder)
    recording = perch.open()
    assert not recording.info()["complete"]
    assert recording.stacks().through("main", "spins", "in_parent").total > (used - 1) * 997
    shown = perch.run("report")
    assert "cut short" in shown.stdout + shown.stderr


def test_a_stopped_recorder_counts_what_it_lost(perch, program):
    recorder = start_recording(perch, program, "spins", flags=PERF)
    pid = command_pid(recorder)
    recorder.send_signal(signal.SIGSTOP)
    before = cpu_seconds(pid)
    wait_until(lambda: cpu_seconds(pid) > before + 1, "the program has run for a second")
    os.kill(pid, signal.SIGKILL)
    recorder.send_signal(signal.SIGCONT)
    assert recorder.wait(60) == 137
    recording = perch.open()
    lost = recording.info()["lost"]
    assert 600 < lost < 1500
    assert f"{lost:,}" in recording.read("report")


def test_a_lost_exec_is_mended_by_reading_the_maps_again(perch, program):
    perch.compile("processes.c", "-no-pie", "-Din_parent=after_exec", output="other")
    pinned = ("taskset", "-c", min(os.sched_getaffinity(0)), program, "exec_unheard")
    recording = perch.record(*pinned, flags=PERF)
    assert recording.info()["lost_records"] > 0
    stacks = recording.stacks()
    assert "in_parent" not in stacks.names() and stacks.through("after_exec").total > 300


def test_the_kernels_time_goes_to_the_stack_that_called_it(root_perch, program):
    recording = root_perch.record(program, "half_in_kernel")
    rows = recording.rows("--fold-kernel")
    assert rows["makes_system_calls"]["total_percent"] == pytest.approx(50, abs=5)
    assert rows["read"]["sys_percent"] > 90 > 10 > rows["in_child"]["sys_percent"]
    assert recording.stacks().share("main", "makes_system_calls", "vfs_read_[k]") > 40


def test_without_the_kernel_the_missing_share_is_stated(ordinary_perch, program):
    recording = ordinary_perch.record(program, "half_in_kernel", flags=(*PERF, "--all-user"))
    assert recording.info()["unseen_percent"] == pytest.approx(50, abs=10)
    assert recording.stacks().share("main", "half_in_kernel", "in_child") > 90


def test_an_ordinary_user_needs_no_flags(ordinary_perch, program):
    stacks = ordinary_perch.record(program, "forks").stacks()
    assert stacks.total > 300 and stacks.share("_start", "main", "forks") > 95


def test_the_default_rate_keeps_no_step_with_a_periodic_program(perch, program):
    # Each CPU has a timer of its own, so a move would change the phase.
    one_cpu = ("taskset", "-c", max(os.sched_getaffinity(0)))
    stacks = perch.record(*one_cpu, program, "periodic").stacks()
    assert stacks.share("first_quarter") == pytest.approx(25, abs=6)


def test_a_low_lock_limit_means_smaller_rings(ordinary_perch, program):
    limit = ("prlimit", "--memlock=65536")
    result = ordinary_perch.run("record", *PERF, "--", program, "forks", under=limit, status=None)
    # The allowance is shared with this user's other recordings, so none of it may be left.
    if result.returncode == 125:
        assert "ulimit -l" in result.stderr
    else:
        assert ordinary_perch.open().stacks().share("main", "forks") > 95
