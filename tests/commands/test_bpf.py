"""The BPF sampler: whole stacks at any depth, brief processes, and only the target's."""

import json
import os
import signal
import subprocess
from functools import partial

import pytest
from support.confined import notes, seconds
from support.harness import TRUNCATED, wait_until
from support.marks import needs_root, x86_only
from support.served import Attached, Served

pytestmark = needs_root

BPF, PERF = ("--sampler", "bpf"), ("--sampler", "perf")
DEPTH = 10000
UNPROBED = "-fno-stack-clash-protection"  # a probe would touch every page of a large frame
NEW_PID_NAMESPACE = ("unshare", "--pid", "--fork", "--kill-child", "--mount-proc")


@pytest.fixture(scope="module")
def program(module_perch):
    return module_perch.compile("large_stacks.c", UNPROBED)


def depths(stacks):
    return {frames.count("recurse") for frames, _ in stacks.pairs}


def whole_leaf(recording, *chain):
    """The samples in `leaf`, which are all whole, and weigh about as much as it ran."""
    own = recording.stacks().through("leaf")
    assert own.whole().through(*chain, "leaf").total == own.total, own
    assert seconds(recording, own) == pytest.approx(0.3, abs=0.16)  # a sample is up to 0.1
    return own


def test_root_gets_it_without_asking_and_without_a_note(perch):
    info = perch.record("true").info()
    assert (info["sampler"], info["notes"]) == ("bpf", [])


@pytest.mark.parametrize(
    "scenario, root",
    [("deep", "main"), ("deep_thread", "start_thread"), ("deep_fiber", "__start_context")],
)
def test_a_deep_recursion_has_every_frame(perch, program, scenario, root):
    assert depths(whole_leaf(perch.record(program, scenario), root, "deep")) == {DEPTH}


@x86_only
@pytest.mark.parametrize("scenario, root", [("deep", "main"), ("deep_thread", "thread_entry")])
def test_a_32_bit_recursion_has_every_frame(perch, scenario, root):
    recording = perch.record(perch.compile("large_stacks.c", "-m32"), scenario)
    assert depths(whole_leaf(recording, root, "deep")) == {DEPTH}


@pytest.mark.parametrize("scenario", ["huge_frame", "untouched_frame"])
def test_a_frame_of_a_megabyte_is_whole(perch, program, scenario):
    whole_leaf(perch.record(program, scenario), "_start", "main", scenario)


def test_a_handler_on_an_alternate_stack_leads_back_to_what_it_interrupted(perch, program):
    own = whole_leaf(perch.record(program, "deep_signal"), "_start", "main", "raises", "handler")
    assert depths(own) == {DEPTH}


@pytest.mark.parametrize(
    "scenario, reason, frames",
    [
        ("too_many_frames", "too_deep", range(65500, 65536)),
        ("too_many_bytes", "stack_limit", [3]),
        ("unreadable_page", "stack_gap", range(100, 400)),
    ],
)
def test_what_is_out_of_reach_is_marked(perch, program, scenario, reason, frames):
    recording = perch.record(program, scenario)
    own = recording.stacks().through("leaf")
    assert {stack[0] for stack, _ in own.pairs} == {TRUNCATED}
    assert depths(own) <= set(frames)
    assert recording.info()["truncated_by_reason"][reason] >= own.total


def test_huge_stacks_are_sampled_less_often_and_keep_their_share(perch, program):
    recording = perch.record(program, "half_deep")
    stacks = recording.stacks()
    assert stacks.share("burn_below") == pytest.approx(50, abs=6)
    taken = recording.read("script", "--max-stack", 4)
    assert 3 * taken.count("burn_below") < taken.count("burn_above")


def test_a_counted_event_on_a_huge_stack_keeps_its_total(perch, program):
    recording = perch.record(program, "deep_faults", flags=(*BPF, "-e", "page-faults", "-c", 1))
    assert recording.info()["observations"] < 10000
    faults = recording.stacks("--weight", "period").whole().through("faults")
    assert faults.total == pytest.approx(200000, rel=0.2)


# Brief processes


def test_children_shorter_than_a_period_are_seen(perch, program):
    recording = perch.record(program, "brief_children")
    own = recording.stacks().through("brief_work")
    assert 0.25 < seconds(recording, own) < 0.45
    assert own.whole().through("main", "brief_children").total == own.total


def test_the_perf_sampler_says_what_would_see_them(perch, program):
    assert "--sampler bpf" in notes(perch.record(program, "brief_children", flags=PERF))


@pytest.mark.parametrize("flags", [(), ("--wall",)], ids=str)
def test_no_other_process_is_sampled_meanwhile(perch, program, flags):
    pinned = ("taskset", "-c", min(os.sched_getaffinity(0)))
    perch.spawn(*pinned, perch.compile("shares.c", output="bystander"), 60)
    script = "for i in $(seq 200); do /bin/true; done"
    recording = perch.record(*pinned, "sh", "-c", script, flags=flags)
    names = {row["comm"] for row in recording.report("--sort", "comm")["rows"]}
    assert "true" in names and names <= {"taskset", "sh", "seq", "true"}


def test_no_inherit_leaves_the_children_out(perch, program):
    recording = perch.record("sh", "-c", f"{program} deep; :", flags=("--no-inherit",))
    assert "leaf" not in recording.stacks().names()


def test_timers_take_over_again_without_loss_or_overlap(perch):
    recording = perch.record("sh", "-c", f"{perch.compile('shares.c')} 1.5; :")
    assert seconds(recording, recording.stacks().through("work")) == pytest.approx(1.5, rel=0.1)


def test_perch_in_a_pid_namespace_of_its_own(perch, program):
    script = f"echo $$; {program} brief_children; exec unshare --pid --fork {program} deep"
    recording = perch.record("sh", "-c", script, flags=BPF, under=NEW_PID_NAMESPACE)
    assert depths(whole_leaf(recording, "main", "deep")) == {DEPTH}
    assert seconds(recording, recording.stacks().through("main", "brief_work")) > 0.25
    pids = {row["pid"] for row in recording.report("--sort", "pid")["rows"]}
    assert int(recording.result.stdout) <= min(pids) and max(pids) < 1100


# Real time


@pytest.mark.parametrize("scenario", ["deep_wait", "deep_naps"])
def test_a_long_wait_on_a_huge_stack_is_whole(perch, program, scenario):
    recording = perch.record(program, scenario, flags=("--wall",))
    own = recording.stacks("--state", "waiting").through("sleeps")
    assert seconds(recording, own.whole().through("main", scenario)) == pytest.approx(0.2, abs=0.03)
    assert depths(own) == {DEPTH}


def test_a_wait_ends_at_its_wakeup(perch):
    pinned = ("taskset", "-c", min(os.sched_getaffinity(0)))
    perch.spawn(*pinned, perch.compile("shares.c"), 60)
    recording = perch.record(*pinned, "chrt", "--batch", 0, "sleep", 0.1, flags=("--wall",))
    asleep = partial(recording.stacks, "--focus", "nanosleep", "--state")
    assert seconds(recording, asleep("waiting")) == pytest.approx(0.1, abs=0.03)
    assert asleep("runnable", "--weight", "period").total > 0


# Overload


def test_a_full_ring_drops_and_counts_samples_but_no_mapping(perch):
    shares = perch.compile("shares.c")
    script = f"echo ready; read line; {shares} 0.3; echo ready; read line; exec {shares} 0.2"
    recorder = perch.start("record", "-m", "64K", "sh", "-c", script, stdin=subprocess.PIPE)
    for number in (signal.SIGSTOP, signal.SIGCONT):
        assert recorder.stdout.readline() == "ready\n"
        recorder.send_signal(number)
        print(file=recorder.stdin, flush=True)
    assert recorder.wait(60) == 0
    recording = perch.open()
    info, stacks = recording.info(), recording.stacks()
    assert info["sampler"] == "bpf" and info["lost"] > 200
    assert info["lost"] + stacks.total == pytest.approx(500, rel=0.15)
    assert stacks.share("_start", "main", "work") > 85


@pytest.mark.parametrize("sampler", ["bpf", "perf"])
def test_periods_that_a_timer_skips_are_not_called_lost(perch, sampler):
    # A timer is often late at this rate, but the ring holds all that comes of it.
    flags = ("--sampler", sampler, "-c", 20000, "-m", "64M")
    info = perch.record(perch.compile("shares.c"), 0.01, flags=flags).info()
    assert info["samples"] > 100 and info["lost"] == 0


# Falling back


def test_a_tracepoint_goes_to_the_perf_sampler(perch):
    flags = ("-e", "sched:sched_process_exec")
    info = perch.record("true", flags=flags).info()
    assert (info["sampler"], info["notes"]) == ("perf", [])
    assert "--sampler perf" in perch.run("record", *BPF, *flags, "true", status=125).stderr


def test_an_ordinary_user_who_asks_is_told_what_it_needs(ordinary_perch):
    assert "CAP_BPF" in ordinary_perch.run("record", *BPF, "true", status=125).stderr
    assert "bpf" not in notes(ordinary_perch.record("true"))


def test_two_capabilities_are_enough(perch, program):
    kept = "-all,+bpf,+perfmon,+dac_override"
    recording = perch.record(program, "deep", under=("setpriv", f"--bounding-set={kept}"))
    assert depths(whole_leaf(recording, "main", "deep")) == {DEPTH}


def test_a_seccomp_filter_that_kills_for_bpf(perch):
    under = (perch.compile("forbid.c"), "bpf", "KILL")
    assert perch.record("true", under=under).info()["sampler"] == "perf"


@pytest.mark.parametrize("cut, reason", [(False, "CONFIG_DEBUG_INFO_BTF"), (True, "has no")])
def test_a_kernel_without_its_types_is_named_by_record_and_doctor(perch, cut, reason):
    (perch.folder / "btf").mkdir()
    if cut:
        with open("/sys/kernel/btf/vmlinux", "rb") as types:
            (perch.folder / "btf" / "vmlinux").write_bytes(types.read(100))
    hidden = ("unshare", "--mount", "sh", "-c", 'mount --bind btf /sys/kernel/btf && exec "$@"', "")
    recording = perch.record("true", under=hidden)
    assert recording.info()["sampler"] == "perf" and reason in notes(recording)
    findings = json.loads(perch.run("doctor", "--format", "json", under=hidden).stdout)["findings"]
    assert any(f["topic"] == "BPF sampler" and reason in f["state"] for f in findings)


def test_the_perf_sampler_still_serves_root(perch, cgroup):
    server = Served(partial(cgroup.spawn, perch), perch.compile("served.c"), "phases")
    recorder = Attached(perch, *PERF, "--wall", "-a", "-G", cgroup.name)
    server.work()
    wait_until(lambda: " S " in open(f"/proc/{server.pid}/stat").read(), "it waits again")
    recording = recorder.finish()
    assert recording.info()["sampler"] == "perf"
    assert recording.stacks("--state", "running").share("_start", "main", "first_phase") > 90
    waits = recording.stacks("--state", "waiting", "--weight", "period")
    assert any(name.endswith("_[k]") for name in waits.through("main", "await_line").names()), waits


# Views


@pytest.fixture(scope="module")
def wandering(module_perch, program):
    """Hundreds of stacks, up to 10,000 deep, through two functions in no order."""
    return module_perch.record(program, "wanders", output="wanders.data")


@pytest.mark.parametrize("view", [("-g",), ("-g", "callee"), ("--callers", "left")], ids=" ".join)
def test_a_tree_of_deep_stacks_fits_on_a_page(wandering, view):
    lines = wandering.read("report", "--stdio", "--fold-kernel", *view).splitlines()
    assert any("left" in line for line in lines)
    assert len(lines) < 100 and max(map(len, lines)) < 200


def test_every_view_of_the_deepest_stack_runs_on_a_small_one(perch, program):
    path = perch.record(program, "too_many_frames").path
    views = [
        ("report", "-g", "--format", "json"),
        ("report", "--callers"),
        ("script", "--max-stack", 10),
        ("export", "--format", "pprof", "-o", "out"),
        ("export", "--format", "speedscope"),
        ("flame", "-o", "out.html"),
        ("flame", "-o", "out.svg"),
        ("diff", "--html", "out.html", path),
    ]
    for view in views:
        output = perch.run(*view, path, under=("prlimit", "--stack=262144")).stdout
        assert len(output) < 2_000_000
    assert all(file.stat().st_size < 500_000 for file in perch.folder.glob("out*"))
