"""The event grammar on the real kernel, and perch list."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support.counts import NOT_SUPPORTED, counts_of, rows_of, start_waiting, stat, stat_while
from support.marks import x86_only

CALLS = "syscalls:sys_enter_getppid"
HAS_PMU = any(Path("/sys/bus/event_source/devices").glob("*cpu*"))
WITHOUT_TRACEFS = ("unshare", "--mount", "sh", "-c", 'umount -qat tracefs; exec "$@"', "sh")


@pytest.fixture(scope="module")
def known(module_perch):
    return module_perch.compile("known_counts.c", "-no-pie")


def address_of(program, name):
    symbols = subprocess.run(["nm", program], check=True, capture_output=True, text=True).stdout
    return "0x" + re.search(rf"^(\w+) . {name}$", symbols, re.MULTILINE)[1]


def test_modes_groups_and_terms(root_perch, known):
    events = "{faults,faults:u,faults:k},{minor-faults}:u,software/config=2,name='a,b'/"
    counts = stat(root_perch, "-e", events, known, "1000")
    assert counts["faults"] == counts["faults:u"] + counts["faults:k"] == counts["a,b"]
    assert 1000 < counts["minor-faults:u"] < 1200 and counts["faults:k"] < 50


def test_a_filter_is_for_the_last_e(root_perch):
    writes = "syscalls:sys_enter_write"
    command = ("sh", "-c", "echo a; echo bb; echo cc")
    flags = ("-e", f"{writes}/name=all/", "-e", writes, "--filter", "count == 3")
    assert stat(root_perch, *flags, *command) == {"all": 3, writes: 2}
    refusal = root_perch.run("stat", "-e", writes, "--filter", "size > 1", "true", status=125)
    assert "fields are: fd, buf, count" in refusal.stderr


def test_root_needs_no_mounted_tracefs_and_mounts_none(root_perch):
    command = ("stat", "-j", "-e", CALLS, "cat", "/proc/self/mounts")
    result = root_perch.run(*command, under=WITHOUT_TRACEFS)
    assert counts_of(result.stderr) == {CALLS: 0}
    assert "tracefs" not in result.stdout
    under = (*WITHOUT_TRACEFS, root_perch.compile("forbid.c"), "fsopen", "EPERM")
    assert "sudo mount -t tracefs" in root_perch.run(*command, under=under, status=125).stderr


def test_breakpoints(perch, known):
    store = f"mem:{address_of(known, 'watched')}/8:w:u"
    call = f"mem:{address_of(known, 'probed')}:x"
    counts = stat(perch, "-e", f"{store},{call}", known, "50", "2", "threads")
    assert list(counts.values()) == [100, 100]
    refusal = perch.run("stat", "-e", ",".join([store] * 17), known, status=125)
    assert "debug registers" in refusal.stderr


@pytest.mark.parametrize("flags", [("-no-pie",), ("-pie", "-fuse-ld=lld")])
def test_a_uprobe_counts_calls(root_perch, flags):
    program = root_perch.compile("known_counts.c", *flags)
    counts = stat(root_perch, "-e", f"uprobe:{program}:probed,uprobe:libc:getppid", program, "250")
    assert list(counts.values()) == [250, 250]


def test_a_uprobe_finds_overloads_and_stripped_functions(root_perch):
    root_perch.compile("overloads.cpp")
    subprocess.run(
        "objcopy --only-keep-debug overloads overloads.debug && "
        "objcopy --strip-all --add-gnu-debuglink=overloads.debug overloads",
        shell=True, check=True, cwd=root_perch.folder,
    )
    probe = "uprobe:overloads:shapes::area"
    expected = {f"{probe}(int)": 3, f"{probe}(int, int)": 5}
    assert stat(root_perch, "-e", probe, "./overloads") == expected
    assert stat(root_perch, "-e", ",".join(expected), "./overloads") == expected


@pytest.mark.parametrize("workers", ["threads", "processes"])
def test_a_probe_never_fails_a_fork_and_owns_up_to_new_threads(root_perch, known, workers):
    result = root_perch.run("stat", "-e", f"uprobe:{known}:probed", known, "10", "3", workers)
    assert "(at least)" in result.stderr and "3 new threads" in result.stderr


def test_a_probe_follows_into_new_processes(root_perch, known):
    command = ("sh", "-c", f"(exec {known} 1 0 threads wait); true")
    probe = f"uprobe:{known}:probed"
    counter = root_perch.start("stat", "-j", "-I20", "-e", probe, *command, stdin=subprocess.PIPE)
    assert counter.stdout.readline() == "ready\n"
    for _ in range(10):  # each interval is printed after the news of threads has been acted on
        counter.stderr.readline()
    _, err = counter.communicate("", timeout=60)
    assert sum(row["value"] for row in rows_of(err)) == 1


@pytest.mark.parametrize("command", [("stat", "-jA"), ("stat", "-jI10"), ("record",)])
def test_probes_outlast_more_processes_than_files_may_be_open(root_perch, known, command):
    limit = 64 + 32 * os.cpu_count()
    calls = f"sleep 0.5 | {known} 7 0 threads wait"
    crowd = f"for i in $(seq {limit // 6}); do {'sleep 0.02 & ' * 8} wait; done"
    script = f"{calls}; {crowd}; sleep 0.3; {calls}; exec {known} 7"
    said = root_perch.run(*command, "-e", f"uprobe:{known}:probed", "sh", "-c", script,
                          under=("prlimit", f"--nofile={limit}")).stderr
    if "record" in command:
        assert root_perch.open().stacks().ending("probed").total == 21
    else:
        assert sum(row["value"] for row in rows_of(said)) == 21


def test_a_probe_is_exact_for_running_threads_and_for_a_cgroup(root_perch, known, cgroup):
    probe = ("-e", f"uprobe:{known}:probed")
    target = start_waiting(root_perch, known, "100", "3", "threads")
    assert stat_while(root_perch, target, *probe, "-p", target.pid)[0]["value"] == 300
    command = (*cgroup.enter, known, "100", "3", "processes")
    assert list(stat(root_perch, *probe, "-G", cgroup.name, *command).values()) == [300]


def test_a_named_event_has_its_scale_and_unit(root_perch, known):
    # A PMU of the software type, in two units as an uncore one would be, counts for real.
    for unit in ("uncore_memory_0", "uncore_memory_1"):
        files = {
            "type": "1",
            "format/event": "config:0-7",
            "events/touched": "event=0x2",
            "events/touched.scale": "3.90625e-3",
            "events/touched.unit": "MiB",
        }
        for name, text in files.items():
            path = root_perch.folder / "bus/event_source/devices" / unit / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text + "\n")
    env = {"SYSFS_PATH": str(root_perch.folder)}
    result = root_perch.run("stat", "-j", "-e", "memory/touched/,faults", known, "900", env=env)
    touched, faults = rows_of(result.stderr)
    assert touched["unit"] == "MiB"
    assert touched["value"] == pytest.approx(2 * faults["value"] / 256)
    assert "in MiB" in root_perch.run("list", "pmu", env=env).stdout


@pytest.mark.parametrize(
    "event, words",
    [
        ("cylces", "did you mean cycles?"),
        ("l1_dcache_load_mises", "L1-dcache-load-misses"),
        ("sched:sched_swich", "did you mean sched:sched_switch"),
        ("sys_enter_getppid", f"did you mean {CALLS}"),
        ("nothing:like*", "unknown event 'nothing:like*'"),
        ("softwar/config=1/", "did you mean software"),
        ("software/confg=1/", "did you mean config"),
        ("cycles:z", "'z' is not a set of modifiers"),
        ("uprobe:libc:maloc", "did you mean malloc"),
        ("uprobe:libc:malloc+1", "inside an instruction"),
        ("uprobe:libc:strlen", "only chooses an implementation"),
        ("uretprobe:libc:malloc", "not supported"),
    ],
)
def test_a_bad_event_gets_one_helpful_line(root_perch, event, words):
    (line,) = root_perch.run("stat", "-e", event, "touch", "ran", status=2).stderr.splitlines()
    assert words in line
    assert not (root_perch.folder / "ran").exists()


@pytest.mark.parametrize("file", ["/etc/passwd", "/dev/zero", "no-such-library"])
def test_a_probe_in_what_is_no_program(perch, file):
    assert file in perch.run("stat", "-e", f"uprobe:{file}:main", "true", status=125).stderr


def test_probes_name_the_right_that_they_need(ordinary_perch, root_perch):
    result = ordinary_perch.run("stat", "-e", "uprobe:libc:malloc", "true", status=125)
    assert "sudo" in result.stderr


@x86_only
def test_sampling_without_a_pmu(perch, known):
    recording = perch.record(known, flags=("-e", "cycles"))
    assert "cpu-clock stands in" in recording.result.stderr
    refusal = perch.run("record", "-e", "cache-misses", known, status=125)
    assert "no hardware counters" in refusal.stderr


def test_a_rate_above_the_limit_is_lowered(perch, known):
    limit = Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text().strip()
    assert f"the rate is {limit} Hz" in perch.record(known, flags=("-F", "9000000")).result.stderr


def test_all_that_is_listed_opens(perch):
    kinds = ("hw", "cache", "sw", "tool")
    listed = perch.run("list", "--raw-dump", *kinds).stdout.split()
    every = perch.run("list", "--raw-dump", "--all", *kinds).stdout.split()
    assert "task-clock" in listed and len(every) > 50
    if os.geteuid() == 0 and not HAS_PMU:
        counts = stat(perch, "-e", ",".join(every), "true")
        assert [name for name in every if counts[name] != NOT_SUPPORTED] == listed
    assert NOT_SUPPORTED not in stat(perch, "-e", ",".join(listed), "true").values()


def test_list_searches_names_and_descriptions(root_perch):
    assert root_perch.run("list", "--raw-dump", "STORAGE", "sw").stdout == "major-faults\n"
    assert root_perch.run("list", "--raw-dump", "syscalls:*r_getppid").stdout == CALLS + "\n"
    assert "fd, buf, count" in root_perch.run("list", "sys_enter_write").stdout
    assert "no event matches" in root_perch.run("list", "qqq").stderr


@x86_only
def test_list_describes_model_events(perch):
    text = perch.run("list", "--all", "model", "l2_rqsts", env={"LIBPFM_FORCE_PMU": "skl"}).stdout
    assert "L2_RQSTS.RFO_MISS" in text and "miss L2 cache" in text
