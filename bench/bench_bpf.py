"""The BPF sampler: how many stacks are whole, what a sample costs the program, and loss.

A pause is the median gap in a loop that reads the clock, with a 43 KB stack. perf and both of
perch's samplers watch one run of that loop, each at a period of its own. "Only what the kernel
misses" would pay for the kernel's copy in every sample, so the perf sampler is its lower bound. The
bare copy is a memcpy of as many bytes into a buffer of the ring's size, timed by the same loop.
"""

import os
import signal
import statistics
import subprocess
import time

from busy_build import busy_build, cgroup_mount
from common import PERCH, ROOT, ROUNDS, WORKLOADS, Bench, Command, Row

STACK_KILOBYTES = 43
# In nanoseconds. None is near a multiple of a kernel's tick, or of a hypervisor's.
PERIODS = [730_000, 830_000, 890_000]
WATCHERS: list[Command] = [
    ["perf", *"record -q -N -B --no-bpf-event -e cpu-clock".split()],
    [PERCH, "record", "--sampler", "bpf"],
    [PERCH, "record", "--sampler", "perf"],
]
RECORD: Command = [PERCH, "record", "--sampler", "bpf"]
BUILD_SECONDS = 10
PAUSE_ROUNDS = 10 * ROUNDS  # one round differs from the next by a third of the goal


def add_whole(bench: Bench, name: str, command: Command, goal: float, focus: str = ".") -> None:
    bench.cost([*RECORD, "--", *command])
    folded = bench.output([PERCH, "export", "--format", "folded", "--focus", focus]).splitlines()
    counts = [(line.startswith("[truncated]"), int(line.rpartition(" ")[2])) for line in folded]
    share = 100 * sum(n for cut, n in counts if not cut) / sum(n for _, n in counts)
    bench.add(Row(f"Stacks whole: {name}", f"{share:.2f}%", goal=f"{goal}%", met=share >= goal))


def time_pauses(bench: Bench, kilobytes: int, periods: list[int]) -> list[float]:
    """In microseconds: each watcher's, then the bare copy's."""
    command = [str(word) for word in ("./pauses", kilobytes, *periods)]
    loop = subprocess.Popen(
        command, cwd=bench.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    watchers = [
        bench.start([*watcher, "-c", period, "-o", f"{period}.data", "-p", loop.pid])
        for watcher, period in zip(WATCHERS, periods)
    ]
    time.sleep(0.5)
    answer = loop.communicate("\n")[0]
    for watcher in watchers:
        watcher.wait()
    if loop.returncode:
        raise subprocess.CalledProcessError(loop.returncode, command)
    return [int(word) / 1000 for word in answer.split()]


def pause_rounds(bench: Bench, kilobytes: int) -> list[list[float]]:
    turns = (PERIODS[i % 3:] + PERIODS[:i % 3] for i in range(PAUSE_ROUNDS))
    return [time_pauses(bench, kilobytes, periods) for periods in turns]


def add_pauses(bench: Bench) -> None:
    bench.cost(["cc", "-O2", "-o", "pauses", ROOT / "bench/programs/pauses.c"])
    rounds = pause_rounds(bench, STACK_KILOBYTES)
    plain, _, _, copy = (statistics.median(column) for column in zip(*rounds))
    ours, kernels = (statistics.median(row[i] - row[0] for row in rounds) for i in (1, 2))
    measure = f"Pause for a sample of a {STACK_KILOBYTES} KB stack"
    peer = f"perf with no stack {plain:.1f} µs"
    bench.add(Row(measure, f"{plain + ours:.1f} µs", peer, f"{ours:+.1f} µs", "+3 µs", ours <= 3))
    measure = "The same with the kernel's copy (`--sampler perf`)"
    bench.add(Row(measure, f"{plain + kernels:.1f} µs", peer, f"{kernels:+.1f} µs"))
    bench.add(Row(f"A bare copy of {STACK_KILOBYTES} KB into a ring", f"{copy:.1f} µs"))
    fixed = statistics.median(row[1] - row[0] for row in pause_rounds(bench, 1))
    bench.add(Row("Pause with a 1 KB stack, beyond perf's", "", ratio=f"{fixed:+.1f} µs"))


def add_huge_cost(bench: Bench) -> None:
    """All gaps that the loop sees with a huge stack, less those that it sees unsampled."""
    for kilobytes in (1000, 7000):
        command: Command = ["./pauses", kilobytes]
        shares = [
            float(bench.output([*RECORD, "--", *command])) - float(bench.output(command))
            for _ in range(ROUNDS)
        ]
        lost = statistics.median(shares)
        measure = f"Time that a thread with a {kilobytes // 1000} MB stack loses"
        bench.add(Row(measure, f"{lost:.1f}%", goal="5%", met=lost <= 5))


def add_loss(bench: Bench, measure: str) -> None:
    info = bench.info()
    figure = f"{info['lost']:,} of {info['observations'] + info['lost']:,}"
    figure += f"; {info['unseen_percent'] or 0:.1f}% unseen"
    bench.add(Row(f"Samples lost: {measure}", figure, goal="0", met=info["lost"] == 0))


def add_build_loss(bench: Bench) -> None:
    measure, mount = "`-a -G` through a parallel build", cgroup_mount()
    if not mount:
        bench.left_out(f"Samples lost: {measure}", "no cgroup can be made")
        return
    with busy_build(bench, mount, 2 * (os.cpu_count() or 1)) as build:
        recorder = bench.start([*RECORD, "-a", "-G", build.cgroup.relative_to(mount)])
        time.sleep(BUILD_SECONDS)
        recorder.send_signal(signal.SIGINT)
        recorder.wait()
    add_loss(bench, measure)


def run(bench: Bench) -> None:
    if bench.start([*RECORD, "true"]).wait():
        bench.left_out("The BPF sampler", "it needs root, and `perch doctor` says what else")
        return
    for name, command in WORKLOADS.items():
        add_whole(bench, name, command, 99.8)
    source = ROOT / "tests/programs/large_stacks.c"
    bench.cost(["cc", "-O2", "-pthread", "-D_GNU_SOURCE", "-o", "large", source])
    add_whole(bench, "a recursion 10,000 deep", ["./large", "deep"], 100, "^leaf$")
    add_whole(bench, "a frame of 1 MB", ["./large", "huge_frame"], 100, "^leaf$")
    add_pauses(bench)
    add_huge_cost(bench)
    bench.cost([*RECORD, "-F", 20000, "--", *WORKLOADS["clang++"]])
    add_loss(bench, "20,000 Hz on clang++")
    add_build_loss(bench)
