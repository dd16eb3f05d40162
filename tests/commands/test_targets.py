"""-p, -t, -C and -G, checked by exact counts."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from support.counts import counts_of, start_waiting, stat, stat_while
from support.marks import PARANOID

CALLS = "syscalls:sys_enter_getppid"
CPUS = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


@pytest.fixture(scope="module")
def known(module_perch):
    return module_perch.compile("known_counts.c")


def calls(perch, target, *arguments):
    return sum(row["value"] for row in stat_while(perch, target, "-e", CALLS, *arguments))


def threads_of(process):
    return sorted(int(task.name) for task in Path(f"/proc/{process.pid}/task").iterdir())


def test_a_command_takes_in_its_descendants(root_perch, known):
    command = ("-e", CALLS, known, "100", "3", "processes")
    assert stat(root_perch, *command) == {CALLS: 300}
    assert stat(root_perch, "--no-inherit", *command) == {CALLS: 0}


@pytest.mark.parametrize(
    "workers, flags, expected",
    [("threads", (), 400), ("processes", (), 400), ("processes", ("--no-inherit",), 0)],
)
def test_a_pid_takes_in_threads_and_descendants(root_perch, known, workers, flags, expected):
    target = start_waiting(root_perch, known, "100", "4", workers)
    assert calls(root_perch, target, *flags, "-p", f"{target.pid},{target.pid}") == expected


def test_a_name_matches_each_process_once(root_perch, known):
    name = f"a name past 15 bytes) {os.getpid()}"
    program = shutil.copy(known, root_perch.folder / f"{os.getpid()} {name}")
    target = start_waiting(root_perch, program, "100", "2", "processes")
    result = root_perch.run("stat", "-p", program.name, "--timeout", "1")
    assert f"({target.pid}) and 2 descendants" in result.stderr
    assert calls(root_perch, target, "-p", program.name) == 200
    assert "no process is named" in root_perch.run("stat", "-p", program.name, status=1).stderr


def test_a_tid_is_that_thread_alone(root_perch, known):
    target = start_waiting(root_perch, known, "100", "3", "threads")
    chosen = [tid for tid in threads_of(target) if tid != target.pid][:2]
    assert calls(root_perch, target, "-t", ",".join(map(str, chosen))) == 200


def test_counts_for_each_thread(root_perch, known):
    program = shutil.copy(known, root_perch.folder / '=a,"\x1b[b')
    target = start_waiting(root_perch, program, "100", "2", "threads")
    expected = {f"{program.name}-{tid}": 100 * (tid != target.pid) for tid in threads_of(target)}
    flags = ("--per-thread", "-p", target.pid)
    for form, shown in (((), '=a,"\\x1b[b-'), (("-x,",), '"\'=a,""\\x1b[b-')):
        text = root_perch.run("stat", *form, *flags, "true").stderr
        assert shown in text and "\x1b" not in text
    rows = stat_while(root_perch, target, "-e", CALLS, *flags)
    assert {row["thread"]: row["value"] for row in rows} == expected


@pytest.mark.parametrize("ending", ["target", "signal"])
def test_without_a_command_it_ends_with_the_target_or_a_signal(perch, known, ending):
    target = start_waiting(perch, known, "100", "1", "threads")
    counter = perch.start("stat", "-q", "-j", "-I", "10", "-e", "task-clock", "-p", target.pid)
    assert counts_of(counter.stderr.readline())
    if ending == "target":
        target.stdin.close()  # it stays a zombie, as nothing waits for it yet
    else:
        counter.send_signal(signal.SIGINT)
    counter.communicate(timeout=60)
    assert counter.returncode == 0
    assert ending == "target" or target.poll() is None


@needs_two_cpus
def test_time_on_other_cpus_is_not_taken_for_multiplexing(root_perch, known):
    script = "; ".join(f"taskset -c {cpu} {known} {n}" for cpu, n in zip(CPUS, (3000, 1000)))
    text = root_perch.run("stat", "-x,", "-A", "-e", CALLS, "sh", "-c", script).stderr
    rows = {row[0]: row for row in (line.split(",") for line in text.splitlines())}
    first, second = rows[f"CPU{CPUS[0]}"], rows[f"CPU{CPUS[1]}"]
    # The shell makes one call too, on either CPU.
    assert int(first[1]) in (3000, 3001) and int(second[1]) in (1000, 1001)
    assert first[5] == second[5] == "100.00"


@pytest.mark.parametrize("spelling", ["{0.name}", "/{0.name}", "{0.path}"])
def test_a_cgroup_holds_its_own_and_those_below(root_perch, known, cgroup, spelling):
    inside = start_waiting(root_perch, *cgroup.child("below").enter, known, "100", "2", "processes")
    root_perch.spawn("sh", "-c", f"while {known} 10; do :; done")
    assert calls(root_perch, inside, "-G", spelling.format(cgroup)) == 200


@needs_two_cpus
def test_cpus_of_a_cgroup(root_perch, known, cgroup):
    def rows(*flags):
        pinned = (*cgroup.enter, "taskset", "-c", CPUS[1])
        target = start_waiting(root_perch, *pinned, known, "100", "1", "threads")
        return stat_while(root_perch, target, "-e", CALLS, "-G", cgroup.name, *flags)

    assert [row["value"] for row in rows("-C", CPUS[0])] == [0]
    assert {int(row["cpu"]) for row in rows("-a", "-A") if row["value"]} == {CPUS[1]}
    sockets = rows("--per-socket")
    assert sum(row["value"] for row in sockets) == 100
    assert sum(row["aggregate-number"] for row in sockets) == os.cpu_count()
    assert [row["value"] for row in rows("--per-thread")] == [100]


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        (("-G", "no/such/group"), 1, "no cgroup 'no/such/group'"),
        (("-G", "../../../../tmp"), 1, "no cgroup"),
        (("-C", "1-0"), 2, "not a list of CPUs"),
        (("-C", "60000"), 2, "not online"),
        (("-t", "main"), 2, "not a thread id"),
        (("-p", "99999999999"), 1, "no process"),
    ],
)
def test_bad_targets(perch, arguments, status, words):
    assert words in perch.run("stat", *arguments, status=status).stderr


def test_what_an_ordinary_user_may_not_measure(root_perch, ordinary_perch, cgroup):
    if PARANOID not in (1, 2):
        pytest.skip("needs kernel.perf_event_paranoid at 1 or 2")
    foreign = root_perch.spawn("sleep", "600")
    refusal = ordinary_perch.run("stat", "-p", foreign.pid, status=1).stderr
    assert "belongs to another user" in refusal and "sudo" in refusal
    refusal = ordinary_perch.run("stat", "-G", cgroup.name, status=1).stderr
    assert "sysctl kernel.perf_event_paranoid=0" in refusal
