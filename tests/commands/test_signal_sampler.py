"""The signal sampler, as an ordinary user who may not open perf events."""

import os
import shutil
import signal
import subprocess

import pytest
from support.confined import box_fixture, notes, seconds  # noqa: F401
from support.harness import WORKLOADS, wait_until
from support.marks import needs_root

ITIMER = {"also": "timer_create", "errno": "KILL"}


def scenario(box, name, **options):
    recording = box.record_unchanged(box.compile("signals.c"), name, **options)
    assert recording.info()["sampler"] == "signal"
    return recording


def time_in(recording, *frames):
    return seconds(recording, recording.stacks().through(*frames))


@pytest.mark.parametrize("errno", ["EPERM", "EACCES", "ENOSYS"])
def test_plain_record_falls_back_and_gives_true_shares(box, errno):
    recording = box.record(box.compile("shares.c"), 1.5, errno=errno)
    (line,) = [line for line in recording.result.stderr.splitlines() if "sampler" in line]
    for part in ("using the signal sampler", " Hz", "no kernel frames", "perf: ", "seccomp"):
        assert part in line
    stacks = recording.stacks()
    assert stacks.percent(stacks.whole()) >= 99.5
    for name, share in [("sixty", 60), ("thirty", 30), ("ten", 10)]:
        assert stacks.share("main", "work", name) == pytest.approx(share, abs=3)


@pytest.mark.parametrize(
    "command",
    [
        "/usr/bin/python3 documents.py",
        "sqlite3 :memory: -init tables.sql .quit",
        "g++ -O2 -c words.cpp",
        "clang++ -O2 -std=c++17 -c words.cpp",
    ],
    ids=lambda command: command.split()[0],
)
def test_real_programs_have_whole_stacks(box, command):
    shutil.copytree(WORKLOADS, box.folder, dirs_exist_ok=True)
    info = box.record(*command.split(), env={"TMPDIR": str(box.folder)}).info()
    assert info["sampler"] == "signal"
    assert info["samples"] > 1000 and info["lost"] == 0
    assert info["truncated"] <= 0.005 * info["samples"]
    assert info["unseen_percent"] < 3


def test_threads_that_hold_locks_do_not_hang(box):
    stacks = box.record_unchanged(box.compile("locks.cpp")).stacks()
    for name in ("throws", "loads", "iterates", "allocates"):
        assert stacks.share(name) > 10


@pytest.mark.parametrize("options", [{}, ITIMER], ids=["timers", "setitimer"])
def test_one_thread_then_eight_is_half_each(box, options):
    stacks = scenario(box, "one_then_eight", **options).stacks()
    assert stacks.share("alone") == pytest.approx(50, abs=8 if options else 3)
    assert stacks.percent(stacks.whole()) >= 99.5
    assert "run_thread" not in stacks.names()


@pytest.mark.parametrize("name", ["sleeper", "keeps_errno", "signals_itself", "closes_all"])
def test_the_program_notices_nothing(box, name):
    recording = scenario(box, name)
    assert seconds(recording, recording.stacks()) > 0.15


def test_time_in_the_preloaded_library_is_named_as_perchs(box):
    recording = box.record(box.compile("launches.c"), "system", 1, "sleep", 0.3, flags=["--wall"])
    rows = recording.report("--sort", "dso")["rows"]
    assert "[perch]" in [row["dso"] for row in rows], rows


@pytest.mark.parametrize("rate", [101, 10000])
def test_total_time_is_right_at_any_rate(box, rate):
    recording = box.record(box.compile("shares.c"), 0.5, flags=["-F", rate])
    assert time_in(recording, "work") == pytest.approx(0.5, abs=0.05)
    info = recording.info()
    assert (rate > 1000) == (info["observations"] < info["samples"] / 5)
    assert rate < 1000 or "really" in recording.read("report", "--stdio")


@pytest.mark.parametrize("rate", [101, 997])
def test_system_time_is_told_from_user_time(box, rate):
    recording = scenario(box, "half_in_calls", flags=["-F", rate])
    rows = recording.rows()
    assert recording.stacks().share("in_calls") == pytest.approx(50, abs=6)
    assert rows["read"]["sys_percent"] > 75
    assert rows["main"]["sys_percent"] == pytest.approx(50, abs=10)


@pytest.mark.parametrize("name", ["blocks", "handles", "own_timer", "passes_on", "many_threads"])
def test_a_program_that_uses_sigprof_behaves_the_same_and_is_sampled(box, name):
    recording = scenario(box, name)
    assert seconds(recording, recording.stacks()) > 0.15


@pytest.mark.parametrize(
    "name, reason",
    [
        ("handles_and_blocks", "blocks SIGPROF"),
        ("blocks_directly", "blocks SIGPROF"),
        ("sandbox", "seccomp"),
        ("sandbox_by_number", "seccomp"),
    ],
)
def test_what_was_missed_is_said_and_not_given_to_others(box, name, reason):
    recording = scenario(box, name)
    assert reason in notes(recording) and "--sampler ptrace" in notes(recording)
    assert recording.info()["unseen_percent"] > 80


def test_setitimer_gives_way_to_the_programs_own(box):
    assert "timer for itself" in notes(scenario(box, "own_timer", **ITIMER))


@pytest.mark.parametrize(
    "name, frames",
    [
        ("tiny_stacks", ["near_the_end", "busy"]),
        ("small_signal_stack", ["main", "busy"]),
        ("useless_signal_stack", ["main", "busy"]),
        ("fiber", ["on_fiber", "busy"]),
        ("deep_stack", ["main", *["deep"] * 15, "busy"]),
    ],
)
def test_unusual_stacks(box, name, frames):
    recording = scenario(box, name)
    assert seconds(recording, recording.stacks().whole().through(*frames)) > 0.2


def test_libraries_at_one_address_each_get_their_own_time(box):
    for name in ("first", "second"):
        box.compile("swapped.c", "-shared", "-fPIC", f"-DNAME={name}", output=f"{name}.so")
    recording = scenario(box, "swaps_libraries")
    stacks = recording.stacks()
    assert stacks.share("first") == pytest.approx(50, abs=12)
    assert stacks.share("second") == pytest.approx(50, abs=12)
    assert stacks.percent(stacks.whole()) > 95


@pytest.mark.parametrize(
    "how", ["fork", "exec", "emptied", "fexecve", "vfork", "spawn", "system", "popen"]
)
def test_short_lived_children_are_named_and_whole(box, how):
    launches, shares = box.compile("launches.c"), box.compile("shares.c")
    recording = box.record_unchanged(launches, how, 12, shares, 0.02)
    stacks = recording.stacks()
    whole = stacks.whole().through("main", "forked" if how == "fork" else "work")
    assert stacks.percent(whole) > 50 and "[unknown]" not in stacks.names()
    # How much of so short a life the ticks meet depends on the load; the rest must be stated.
    seen = 1 - recording.info()["unseen_percent"] / 100
    assert seconds(recording, stacks) / seen >= 12 * 0.02


def test_children_shorter_than_a_tick_are_stated_as_unseen(box):
    recording = box.record(box.compile("launches.c"), "spawn", 300, "true", "-")
    info = recording.info()
    assert info["unseen_percent"] > 10 and "--sampler perf" in notes(recording)


@pytest.mark.parametrize("options", [{}, ITIMER], ids=["timers", "setitimer"])
def test_nobody_dies_in_an_exec_of_a_static_program(box, options):
    static = box.compile("shares.c", "-static", output="static")
    launches = box.compile("launches.c")
    recording = box.record_unchanged(launches, "exec", 40, static, 0.008, **options)
    assert recording.result.stdout == "0 failed\n"
    assert "static is linked statically" in notes(recording)


@pytest.mark.parametrize(
    "how, reason",
    [
        ({"flags": ["-m32"]}, "another instruction set"),
        ({"compiler": "musl-gcc"}, "another C library"),
        pytest.param({"mode": 0o4755}, "gains privileges", marks=needs_root),
        pytest.param({"mode": 0o711}, "cannot be read", marks=needs_root),
    ],
    ids=["32-bit", "musl", "set-uid", "unreadable"],
)
def test_the_dynamic_linker_says_nothing_in_other_children(box, how, reason):
    program = box.perch.compile(
        "shares.c", *how.get("flags", []), output="other", compiler=how.get("compiler")
    )
    program.chmod(how.get("mode", 0o755))
    assert reason in notes(box.record_unchanged("sh", "-c", "./other 0.01; echo $?"))
    program.unlink()


def test_a_child_that_changes_user_or_namespace_is_left_alone(root_perch):
    script = "setpriv --reuid 65534 id -u; setpriv --bounding-set -all id -u; unshare -pf id -u"
    recording = root_perch.record("sh", "-c", script, flags=["-q", "--sampler", "signal"])
    assert (recording.result.stdout, recording.result.stderr) == ("65534\n0\n0\n", "")
    assert "another user" in notes(recording)


def test_a_sanitized_program_runs(box):
    program = box.compile("shares.c", "-fsanitize=address", output="sanitized")
    assert time_in(box.record_unchanged(program, 0.2), "main", "work") > 0.15


@pytest.mark.parametrize("preload", [None, "", "libz.so.1"])
def test_the_environment_is_the_programs_own(box, preload):
    env = {} if preload is None else {"LD_PRELOAD": preload}
    flags = ["--no-runtime-hints"]
    python = "import os; os.system('env | sort; echo $0 \\'it\\'\"\\'\"s')"
    command = ["sh", "-c", 'env; env -i env; ldd /bin/true | wc -l; python3 -c "$0"', python]
    plain = box.perch.spawn(*command, env=env, stdout=subprocess.PIPE).communicate()[0]
    assert box.record(*command, flags=flags, env=env).result.stdout == plain


def test_the_program_goes_on_when_perch_is_killed(box):
    script = f"echo ready; read go; {box.compile('shares.c')} 0.1; /bin/echo $?"
    process = box.perch.start(
        "record", "-q", "sh", "-c", script, under=box.under(), stdin=subprocess.PIPE
    )
    assert process.stdout.readline() == "ready\n"
    process.kill()
    process.wait()
    assert process.communicate("\n", timeout=60) == ("0\n", "")


def test_loss_is_counted_while_the_recorder_is_stopped(box):
    script = f"echo ready; read go; {box.compile('signals.c')} deep_stack; : > over"
    process = box.perch.start(
        "record", "-m", "2M", "sh", "-c", script, under=box.under(), stdin=subprocess.PIPE
    )
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGSTOP)
    print(file=process.stdin, flush=True)
    wait_until((box.folder / "over").exists, "the program has ended")
    process.send_signal(signal.SIGCONT)
    assert process.wait(60) == 0
    recording = box.perch.open()
    assert recording.info()["lost"] > 5
    assert recording.stacks().whole().through("deep").total > 0


def test_no_inherit_leaves_children_out(box):
    shares = box.compile("shares.c")
    recording = box.record("sh", "-c", f"{shares} 0.3; exec {shares} 0.2", flags=["--no-inherit"])
    assert time_in(recording, "work") == pytest.approx(0.2, abs=0.05)


def test_it_needs_no_memfd_and_no_process_vm_readv(box):
    memfd_create = {"x86_64": 319, "aarch64": 279}[os.uname().machine]
    recording = box.record(box.compile("shares.c"), 0.2, also=f"{memfd_create},process_vm_readv")
    assert recording.info()["sampler"] == "signal"
    assert time_in(recording, "main", "work") > 0.15
