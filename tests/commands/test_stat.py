"""perch stat: counts, forms of output, runs, rights and exit statuses."""

import csv
import re
import signal
import statistics
import subprocess

import pytest
from support.counts import NOT_COUNTED, NOT_SUPPORTED, counts_of, perf_stat, rows_of, stat
from support.harness import wait_until
from support.marks import usual_paranoia

# No CPU has this PMU, so its event is unsupported everywhere.
ABSENT = "software/config=9999/"


@pytest.fixture(scope="module")
def known(module_perch):
    return module_perch.compile("known_counts.c")


@pytest.fixture(scope="module")
def shares(module_perch):
    return module_perch.compile("shares.c")


@pytest.fixture(scope="module")
def forbid(module_perch):
    return module_perch.compile("forbid.c")


def test_default_set_is_perfs(root_perch, shares):
    result = root_perch.run("stat", "--", shares, "0.2")
    assert result.stdout == ""
    for name in ("context-switches", "cpu-migrations", "page-faults", "cycles", "branch-misses"):
        assert name in result.stderr
    clock = re.search(r"([\d.]+) msec task-clock +# +([\d.]+) CPUs utilized", result.stderr)
    elapsed = float(re.search(r"([\d.]+) seconds time elapsed", result.stderr)[1])
    assert 195 < float(clock[1]) < 300
    assert float(clock[2]) == pytest.approx(float(clock[1]) / 1000 / elapsed, abs=0.002)


def test_each_d_adds_cache_events(perch):
    levels = [" ".join(stat(perch, flag, "true")) for flag in ("-d", "-dd", "-ddd")]
    assert ["LLC-load-misses" in names for names in levels] == [True, True, True]
    assert ["dTLB-loads" in names for names in levels] == [False, True, True]
    assert ["L1-dcache-prefetches" in names for names in levels] == [False, False, True]


def test_system_call_counts_equal_perfs(root_perch, known):
    events = "syscalls:sys_enter_getppid,syscalls:sys_exit_mmap,syscalls:sys_enter_clone*"
    arguments = ("-e", events, "--", known, "700", "3", "processes")
    counts = stat(root_perch, *arguments)
    assert counts["syscalls:sys_enter_getppid"] == 2100
    assert counts == counts_of(perf_stat(root_perch, "-j", *arguments))


def test_an_unsupported_event_is_never_zero(perch):
    assert stat(perch, "-e", f"{ABSENT},task-clock", "true")[ABSENT] == NOT_SUPPORTED
    assert re.search(f"{NOT_SUPPORTED} +{ABSENT}", perch.run("stat", "-e", ABSENT, "true").stderr)


@pytest.mark.parametrize("flags", [(), ("-r", "2"), ("-I", "5000")])
def test_fields_are_perfs_in_perfs_order(root_perch, flags):
    arguments = (*flags, "-e", f"task-clock,page-faults,{ABSENT}", "sleep", "0.01")

    def shape(text):
        return re.sub(r"\d+|[KM]?/sec", "N", text).split()

    for form in ("-x;", "-j"):
        ours = root_perch.run("stat", form, *arguments).stderr
        assert shape(ours) == shape(perf_stat(root_perch, form, *arguments))


def test_a_name_with_the_separator_stays_one_field(perch):
    name = "page-faults/period=9,call-graph=fp/u"
    (row,) = csv.reader(perch.run("stat", "-x,", "-e", name, "true").stderr.splitlines())
    assert row[2] == name and len(row) == 7


def test_repeats_give_students_interval(perch):
    text = perch.run("stat", "-n", "-r", "9", "--table", "sh", "-c", "sleep 0.0$(($$ % 3))").stderr
    runs = [float(time) for time in re.findall(r"([\d.]+) \([-+][\d.]+\) seconds", text)]
    mean, margin = re.search(r"([\d.]+) ± ([\d.]+) seconds time elapsed", text).groups()
    assert len(runs) == 9
    assert float(mean) == pytest.approx(statistics.mean(runs), abs=2e-6)
    assert float(margin) == pytest.approx(2.306 * statistics.stdev(runs) / 3, rel=0.002, abs=2e-6)


def test_repeats_average_counts_and_leave_out_hooks(root_perch, known):
    event = "syscalls:sys_enter_getppid"
    # The shell asks for its parent once; the runs then make 100, 200 and 300 calls.
    script = f"exec {known} $(wc -l <runs)00"
    hooks = ("--pre", "echo >>runs", "--post", f"{known} 50")
    result = root_perch.run("stat", "-j", "-r3", "-e", event, *hooks, "sh", "-c", script)
    (row,) = rows_of(result.stderr)
    assert row["value"] == 201
    assert row["variance"] == pytest.approx(100 * (100 / 3**0.5) / 201, abs=0.01)


def test_intervals_add_up_to_the_total(perch, shares):
    text = perch.run("stat", "-j", "-I40", "--summary", "-e", "task-clock", shares, "0.2").stderr
    *intervals, total = rows_of(text)
    times = [row["interval"] for row in intervals]
    assert len(times) >= 2 and times == sorted(times) and times[0] >= 0.04
    assert sum(row["value"] for row in intervals) == pytest.approx(total["value"], abs=0.001)
    assert "interval" not in total and total["value"] > 195


def test_interval_count_and_timeout_end_the_command(perch):
    arguments = ("-j", "-e", "task-clock", "sleep", "600")
    assert len(rows_of(perch.run("stat", "-I20", "--interval-count=3", *arguments).stderr)) == 3
    assert len(rows_of(perch.run("stat", "--timeout=20", *arguments).stderr)) == 1


def test_delay_leaves_out_the_start(root_perch, known):
    event = "syscalls:sys_enter_getppid"
    # The first interval is printed only once counting has begun.
    script = f"{known} 500; read go; exec {known} 70"
    counter = root_perch.start(
        "stat", "-j", "-D1500", "-I50", "-e", event, "sh", "-c", script, stdin=subprocess.PIPE
    )
    assert rows_of(counter.stderr.readline())[0]["value"] == 0
    _, err = counter.communicate("go\n", timeout=60)
    assert sum(row["value"] for row in rows_of(err)) == 70
    assert stat(root_perch, "-D60000", "-e", "cs", "true") == {"cs": NOT_COUNTED}


def test_tool_events(perch, shares):
    counts = stat(perch, "-e", "duration_time,user_time,system_time", shares, "0.1")
    assert 0.09e9 < counts["user_time"] + counts["system_time"] <= counts["duration_time"] * 1.05


def test_output_file_is_replaced_only_by_counts(perch):
    path = perch.folder / "counts.csv"
    assert perch.run("stat", "-x,", "-e", "task-clock", "-o", path, "true").stderr == ""
    assert path.read_text().startswith("# started on ")
    perch.run("stat", "-o", path, "./no-such-program", status=127)
    perch.run("stat", "-x,", "-e", "task-clock", "-o", path, "--append", "true")
    assert path.read_text().count(",msec,task-clock,") == 2
    perch.run("stat", "-x,", "-e", "task-clock", "-o", "new.csv", "--append", "true")
    assert (perch.folder / "new.csv").read_text().count(",msec,task-clock,") == 1
    assert "No space" in perch.run("stat", "-o", "/dev/full", "true", status=125).stderr


def test_the_command_keeps_its_streams_and_gets_no_others(perch):
    script = "cat; ls /proc/$$/fd"
    result = perch.run("stat", "-o", "counts", "sh", "-c", script, input="hello\n")
    assert result.stdout.split() == ["hello", "0", "1", "2"]


@pytest.mark.parametrize(
    "arguments, status",
    [
        (("sh", "-c", "exit 7"), 7),
        (("sh", "-c", "kill -SEGV $$"), 128 + signal.SIGSEGV),
        (("-r2", "sh", "-c", "mkdir once"), 1),
        (("no-such-program",), 127),
        (("/etc/passwd",), 126),
        (("--pre", "false", "true"), 125),
        (("-p", "4194305"), 1),
        (("-p", "4194305", "true"), 125),
        ((), 2),
        (("-x,", "-j", "true"), 2),
        (("-I", "soon", "true"), 2),
        (("--topdown", "true"), 2),
        (("--per-thread", "true"), 2),
    ],
)
def test_exit_status(perch, arguments, status):
    perch.run("stat", *arguments, status=status)


def test_a_signal_reaches_the_command_and_the_counts_follow(perch):
    counter = perch.start("stat", "-r0", "sh", "-c", "touch began; exec sleep 600")
    wait_until((perch.folder / "began").exists, "the command runs")
    counter.terminate()
    assert "task-clock" in counter.communicate(timeout=60)[1]
    assert counter.returncode == 128 + signal.SIGTERM


@usual_paranoia
def test_an_ordinary_user_gets_no_false_zeros(ordinary_perch, known):
    result = ordinary_perch.run("stat", "-j", "sh", "-c", f"sleep 0.01; {known} 2000")
    counts = counts_of(result.stderr)
    assert 2000 < counts["page-faults:u"] < 2500
    assert counts["context-switches"] >= 2
    assert counts["cpu-migrations"] == NOT_SUPPORTED
    assert "sysctl kernel.perf_event_paranoid=1" in result.stderr
    refusal = ordinary_perch.run("stat", "-e", "page-faults:k", "true", status=125).stderr
    assert "page-faults:k" in refusal and "perf_event_paranoid=1" in refusal


@pytest.mark.parametrize("answer", ["EPERM", "ENOSYS", "KILL"])
def test_without_perf_events_the_kernels_accounts_serve(perch, known, forbid, answer):
    under = (forbid, "perf_event_open", answer)
    result = perch.run("stat", "-j", known, "3000", "2", "processes", under=under)
    counts = counts_of(result.stderr)
    assert 6000 < counts["page-faults"] < 6600
    assert counts["task-clock"] > 0 and counts["cpu-migrations"] == NOT_SUPPORTED
    assert "getrusage" in result.stderr and "seccomp" in result.stderr
    sleeper = perch.spawn("sleep", "600")
    assert "seccomp" in perch.run("stat", "-p", sleeper.pid, under=under, status=1).stderr


def test_the_descriptor_limit_is_named(perch):
    events = ",".join(["page-faults"] * 40)
    result = perch.run("stat", "-e", events, "true", under=("prlimit", "--nofile=24"), status=125)
    assert "limit is 24" in result.stderr and "ulimit -n" in result.stderr
