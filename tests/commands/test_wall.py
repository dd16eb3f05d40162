"""Real time: threads are charged for their waits, at the stack where they wait."""

import os
import subprocess
from functools import partial
from pathlib import Path

import pytest
from support.harness import wait_until
from support.served import Attached, Served

USERS = pytest.mark.parametrize("user", ["root_perch", "ordinary_perch"])


@pytest.fixture(scope="module")
def program(module_perch):
    return module_perch.compile("waiting.c")


@USERS
def test_a_quarter_of_computing_reads_25_to_75(request, user, program):
    recording = request.getfixturevalue(user).record(program, "quarter_busy", flags=("--wall",))
    assert recording.result.stdout == "", "the sleep was cut short"
    # Time spent queueing for a CPU depends on what else runs, and is told apart.
    running = recording.stacks("--state", "running").through("_start", "main", "computes").total
    waiting = recording.stacks("--state", "waiting").through("_start", "main", "sleeps").total
    assert 100 * running / (running + waiting) == pytest.approx(25, abs=3)
    duration = recording.info()["duration_seconds"]
    assert recording.stacks().total / 997 == pytest.approx(duration, rel=0.15)


def test_without_wall_a_sleep_is_absent(perch, program):
    assert perch.record(program, "quarter_busy").stacks().share("computes") > 95


@USERS
def test_waiting_for_a_cpu_is_told_apart(request, user, program):
    perch = request.getfixturevalue(user)
    shares = perch.compile("shares.c")
    both = f"{shares} 0.3 & {shares} 0.3; wait"
    recording = perch.record("taskset", "-c", "0", "sh", "-c", both, flags=("--wall",))
    assert recording.stacks("--state", "runnable").through("main", "work").total > 400


@USERS
def test_short_waits_get_their_own_time_and_not_their_neighbours(request, user, program):
    recording = request.getfixturevalue(user).record(program, "naps", flags=("--wall",))
    stacks = recording.stacks("--state", "waiting")
    # Each nap is the time asked for, and on a busy machine a queue for the CPU, which an ordinary
    # user cannot see into.
    asked = {"short_nap": 1200 * 0.0003, "long_nap": 1200 * 0.0015}
    taken = dict(zip(asked, map(float, recording.result.stdout.split())))
    for nap in asked:
        assert 0.4 * asked[nap] < stacks.through("main", nap).total / 997 < 1.3 * taken[nap] + 0.1
    assert recording.stacks().total / 997 == pytest.approx(sum(taken.values()), rel=0.1)
    assert user == "ordinary_perch" or stacks.share("main", "naps") > 95


@pytest.mark.parametrize("sampler", ["perf", "signal", "ptrace"])
def test_looks_keep_no_step_with_naps_on_the_same_cpu(ordinary_perch, program, sampler):
    one_cpu = ("taskset", "-c", max(os.sched_getaffinity(0)))
    flags = ("--wall", "--sampler", sampler)
    ordinary_perch.run("record", *flags, "--", program, "naps", under=one_cpu)
    stacks = ordinary_perch.open().stacks("--state", "waiting")
    caught = stacks.through("main", "naps")
    assert caught.total > stacks.total / 2
    # A fifth of the time, less the end of each nap, which is over before a look is.
    assert 5 < caught.share("short_nap") < 27


@pytest.mark.parametrize("flags", [("-O0",), ("-fno-omit-frame-pointer",), ("-m32",)], ids=" ".join)
def test_a_blocked_thread_is_walked_without_its_registers(ordinary_perch, flags):
    program = ordinary_perch.compile("served.c", *flags)
    server = Served(ordinary_perch.spawn, program, "phases")
    recording = ordinary_perch.record("sleep", 0.3, flags=("--wall", "-p", server.pid))
    assert recording.stacks().share("_start", "main", "phases", "await_line") > 95


@USERS
def test_threads_asleep_since_before_attach_count_and_cost_little(request, user):
    perch = request.getfixturevalue(user)
    server = Served(perch.spawn, perch.compile("served.c"), "has_idle_threads")
    recording = perch.record("sleep", 1, flags=("--wall", "-p", server.pid))
    info = recording.info()
    idle = recording.stacks().whole().through("idle_thread").total / 997
    assert 40 <= idle <= 40 * info["duration_seconds"]
    assert info["observations"] < 41 * 4 * info["duration_seconds"] + 100


@pytest.fixture
def postgres(ordinary_perch):
    """A private cluster that listens on a socket in the test's folder alone."""
    tools = max(Path("/usr/lib/postgresql").glob("*/bin"))
    environment = {"PGHOST": str(ordinary_perch.folder), "PGDATABASE": "postgres"}

    def start(tool, *arguments):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return ordinary_perch.spawn(tools / tool, *arguments, env=environment, **quiet)

    assert start("initdb", "--no-sync", "-D", "cluster").wait() == 0
    # Commits take a known time, whatever the disk, during which the one branch row stays locked.
    settings = ["listen_addresses=", "commit_delay=1000", "commit_siblings=0"]
    server = start(
        "postgres", "-D", "cluster", "-k", ordinary_perch.folder, *(f"--{s}" for s in settings)
    )
    wait_until(lambda: start("pg_isready").wait() == 0, "the server is up")
    assert start("pgbench", "--initialize", "--scale", 1).wait() == 0
    yield server, start
    server.terminate()
    server.wait(60)


@USERS
def test_postgres_lock_waits_stand_apart_from_idle_daemons(request, user, postgres):
    server, start = postgres
    recorder = Attached(request.getfixturevalue(user), "--wall", "-p", server.pid)
    assert start("pgbench", "--client", 8, "--transactions", 100).wait() == 0
    recording = recorder.finish()
    waits = recording.stacks("--state", "waiting")
    workers = waits.through("PostgresMain")
    assert workers.share("standard_ExecutorRun", "XactLockTableWait", "ProcSleep") > 40, workers
    for daemon in ("CheckpointerMain", "BackgroundWriterMain", "ApplyLauncherMain"):
        assert waits.through(daemon).share("WaitEventSetWait") > 90
    assert waits.percent(waits.whole()) > 85
    assert "XactLockTableWait" in recording.read("report")


def test_threads_that_end_in_a_cgroup_wait_no_longer(root_perch, cgroup):
    server = Served(partial(cgroup.spawn, root_perch), root_perch.compile("served.c"), "churns")
    recorder = Attached(root_perch, "--wall", "-a", "-G", cgroup.name)
    server.work()
    rows = recorder.finish().report("--sort", "pid,tid", "--state", "waiting")["rows"]
    assert {row["pid"] for row in rows} == {server.pid}
    assert max(row["tid"] for row in rows) < 2**31
