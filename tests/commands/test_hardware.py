"""The arm64 build on an emulated machine with a PMU, kprobes, modules and Debian's settings."""

import json

import pytest
from support.counts import NOT_SUPPORTED, counts_of, rows_of
from support.guest import Guest

# quarters runs three instructions for each of its steps, and each takes one cycle here.
STEPS = 20
INSTRUCTIONS = 3 * STEPS * 10**6
WORK = f"./quarters {STEPS}"
# The PMU has seven counters.
TOO_MANY = ",".join(["r08:u"] * 12)
READ_100 = "dd if=/dev/zero of=/dev/null count=100"
IN_MODULE = """
export XDG_CACHE_HOME=/cache && mkdir -p /cache &&
perch record -e cycles -c 50021 -o {}.data dd if=/dev/zero of=/dev/ram0 bs=1M count=3 conv=fsync &&
ls /cache/perch/tables | grep -c modules
"""
CGROUP_V1 = f"""
mkdir /tmp/v1 && mount -t cgroup -o perf_event none /tmp/v1 && mkdir /tmp/v1/job
perch stat -j -e r08:u -G job sh -c '{WORK}; echo $$ >/tmp/v1/job/tasks; {WORK}'
"""


@pytest.fixture(scope="module")
def guest(module_perch):
    machine = Guest(module_perch)
    machine.compile("quarters.c")
    machine.compile("known_counts.c")
    machine.compile("reads_clock.c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
    machine.compile("large_stacks.c")
    machine.add_module("brd")
    machine.run(
        count=f"perch stat -j -e cycles:u,instructions:u,r08:u,cpu/inst_retired/u,branches {WORK}",
        multiplex=f"perch stat -j -e {TOO_MANY} {WORK}",
        group=f"perch stat -e '{{{TOO_MANY}}}' true",
        list="perch list --raw-dump hw cache pmu",
        overflow=f"perch record -e cycles -c 100003 -o overflow.data {WORK}",
        bare="perch record -e cycles:u -c 50021 -o bare.data ./reads_clock",
        by_perf=f"perch record --sampler perf -e cycles -c 100003 -o by_perf.data {WORK}",
        deep="perch record --sampler bpf --wall -o deep.data ./large_stacks deep_thread",
        handler="perch record --sampler bpf -o handler.data ./large_stacks deep_signal",
        kprobe_count=f"perch stat -j -e kprobe:vfs_read,kretprobe:vfs_read {READ_100}",
        kprobe_forks="perch stat -e kprobe:vfs_read ./known_counts 1 3 processes",
        kprobe_slip="perch stat -e kprobe:vfs_raed true",
        kprobe="perch record -e kprobe:__arm64_sys_getppid -o kprobe.data ./known_counts 40",
        module="insmod brd.ko &&" + IN_MODULE.format("module"),
        module_cached=IN_MODULE.format("module_cached"),
        module_anew="rmmod brd && insmod brd.ko &&" + IN_MODULE.format("module_anew"),
        machine=f"./quarters 9999 & perch record -a -o machine.data sh -c '{WORK}; sleep 0.05'\n"
        "status=$?; kill $!; exit $status",
        machine_count="perch stat -j -a -e cpu-clock,cycles sleep 0.1",
        user_count=f"as_user perch stat -j {WORK}",
        user_record="as_user perch record --sampler perf -o user.data true",
        user_doctor="as_user perch doctor --format json",
        allowed=f"sysctl -q kernel.perf_event_paranoid=2; as_user perch stat -j -e r08 {WORK}",
        yama="sysctl -q kernel.yama.ptrace_scope=1; as_user perch doctor --format json",
        cgroup_v1=CGROUP_V1,
    )
    return machine


def findings_of(step):
    return {finding["topic"]: finding for finding in json.loads(step.stdout)["findings"]}


def test_cycles_and_a_raw_event_are_counted(guest):
    rows = {row["event"]: row for row in rows_of(guest.step("count").stderr)}
    assert rows.pop("branches")["value"] == NOT_SUPPORTED
    assert len(rows) == 4
    for row in rows.values():
        assert row["value"] == pytest.approx(INSTRUCTIONS, rel=0.005)
        assert row["pcnt-running"] == 100
    assert rows["instructions:u"]["metric-unit"] == "insn per cycle"
    assert rows["instructions:u"]["metric-value"] == pytest.approx(1, abs=0.01)


def test_multiplexed_counts_are_scaled(guest):
    rows = rows_of(guest.step("multiplex").stderr)
    assert len(rows) == 12
    for row in rows:
        assert row["pcnt-running"] < 80
        assert row["value"] == pytest.approx(INSTRUCTIONS, rel=0.03)
    assert "does not fit" in guest.step("group", status=125).stderr


def test_list_shows_what_this_pmu_has(guest):
    listed = guest.step("list").stdout.split()
    assert {"cycles", "instructions", "armv8_pmuv3/inst_retired/"} <= set(listed)
    assert "branches" not in listed and "L1-dcache-loads" not in listed


@pytest.mark.parametrize("step, sampler", [("overflow", "bpf"), ("by_perf", "perf")])
def test_overflow_interrupts_give_the_true_shares_with_whole_stacks(guest, step, sampler):
    recording = guest.recording(step, f"{step}.data")
    assert recording.info()["sampler"] == sampler
    stacks = recording.stacks()
    assert recording.report()["event"] == "cycles"
    assert stacks.total == pytest.approx(INSTRUCTIONS / 100003, rel=0.15)
    assert stacks.share("_start", "main", "three_quarters", "spin") == pytest.approx(75, abs=3)
    assert stacks.share("_start", "main", "one_quarter", "spin") == pytest.approx(25, abs=3)
    assert stacks.percent(stacks.whole()) > 99, stacks


def test_the_vdso_and_code_without_tables_are_walked(guest):
    stacks = guest.recording("bare", "bare.data").stacks()
    in_vdso = stacks.through("__kernel_clock_gettime")
    assert in_vdso.total > 50, stacks
    callers = ("_start", "__libc_start_main", "main", "read_clock", "clock_gettime")
    assert in_vdso.share(*callers) == 100, stacks


def test_a_kprobe_counts_and_samples_and_lets_the_program_fork(guest):
    assert list(counts_of(guest.step("kprobe_count").stderr).values()) == [100, 100]
    assert "(at least)" in guest.step("kprobe_forks").stderr
    assert "did you mean vfs_read" in guest.step("kprobe_slip", status=2).stderr
    stacks = guest.recording("kprobe", "kprobe.data").stacks()
    assert stacks.total == 40
    assert stacks.share("_start", "main", "probed", "__arm64_sys_getppid_[k]") == 100, stacks


@pytest.mark.parametrize("step, tables", [("module", 1), ("module_cached", 1), ("module_anew", 2)])
def test_a_kernel_modules_frames_are_named_and_cached_for_each_load(guest, step, tables):
    assert int(guest.step(step).stdout) == tables
    recording = guest.recording(step, f"{step}.data")
    assert recording.stacks().through("submit_bio_[k]", "brd_submit_bio_[k]").total > 0
    assert "brd" in recording.rows()["brd_submit_bio"]["dso"]


def test_the_whole_machine(guest):
    stacks = guest.recording("machine", "machine.data").stacks("--by", "process")
    spinning = stacks.through("_start", "main", "spin")
    assert len({frames[0] for frames, _ in spinning.pairs}) == 2, "one began before, one during"
    assert spinning.total > 1.5 * INSTRUCTIONS / 1e6, stacks
    counts = counts_of(guest.step("machine_count").stderr)
    assert 100 <= counts["cpu-clock"] < 120 and counts["cycles"] > 0


def test_debians_paranoid_level_3_is_named_with_its_remedy(guest):
    remedy = "sudo sysctl kernel.perf_event_paranoid=2"
    counted = guest.step("user_count").stderr
    assert "getrusage" in counted and "paranoid is 3" in counted and remedy in counted
    assert counts_of(counted)["task-clock"] == pytest.approx(INSTRUCTIONS / 1e6, rel=0.1)
    assert remedy in guest.step("user_record", status=125).stderr
    findings = findings_of(guest.step("user_doctor"))
    assert remedy in findings["perf events"]["remedy"]
    assert findings["PMU"]["state"] == "armv8_pmuv3"
    allowed = counts_of(guest.step("allowed").stderr)
    assert allowed["r08:u"] == pytest.approx(INSTRUCTIONS, rel=0.005)


def test_doctor_reads_yamas_scope(guest):
    assert findings_of(guest.step("user_doctor"))["ptrace scope"]["ok"]
    remedy = findings_of(guest.step("yama"))["ptrace scope"]["remedy"]
    assert remedy == "sudo sysctl kernel.yama.ptrace_scope=0"


def test_a_cgroup_of_version_1(guest):
    counts = counts_of(guest.step("cgroup_v1").stderr)
    assert counts["r08:u"] == pytest.approx(INSTRUCTIONS, rel=0.005)


def test_the_bpf_sampler_on_this_older_kernel(guest):
    own = guest.recording("deep", "deep.data").stacks().through("leaf")
    assert own.whole().through("thread_entry", "deep").total == own.total > 100
    assert {frames.count("recurse") for frames, _ in own.pairs} == {10000}
    own = guest.recording("handler", "handler.data").stacks().through("leaf")
    assert own.whole().through("main", "deep_signal", "handler").total == own.total > 100
