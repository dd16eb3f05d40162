"""What one sample costs the program without perf events, beside gperftools.

A signal is timed from its delivery to the return from its handler. The kernel's tick, at which the
timers of both expire, is not in that.
"""

import ctypes.util
from collections.abc import Callable, Mapping

from common import PERCH, ROOT, Bench, Command, Row, median_of_alternating

DEPTHS = (10, 60)


def cost(
    bench: Bench, command: Command, env: Mapping[str, str] | None = None
) -> Callable[[], float]:
    """In microseconds."""
    return lambda: float(bench.output(command, env)) / 1000


def compare(bench: Bench, depth: int, library: str) -> None:
    program: Command = ["./interruptions", "signal", depth]
    gperftools = {"LD_PRELOAD": library, "CPUPROFILE": "cpu.prof", "CPUPROFILE_FREQUENCY": "1000"}
    ours, theirs = median_of_alternating(
        cost(bench, [PERCH, "record", "--sampler", "signal", *program]),
        cost(bench, program, gperftools),
    )
    costs = (f"{ours:.1f} µs", f"gperftools {theirs:.1f} µs", f"{theirs / ours:.1f}x")
    bench.add(Row(f"a sample by signal, {depth} frames deep", *costs, "1x", ours <= theirs))


def run(bench: Bench) -> None:
    bench.cost(["cc", "-O2", "-o", "interruptions", ROOT / "bench/programs/interruptions.c"])
    library = ctypes.util.find_library("profiler")
    if library:
        for depth in DEPTHS:
            compare(bench, depth, library)
    else:
        bench.left_out("a sample by signal", "google-perftools is not installed")
    stops: Command = [PERCH, "record", "--sampler", "ptrace", "./interruptions", "stop", DEPTHS[0]]
    (stop,) = median_of_alternating(cost(bench, stops))
    bench.add(Row("a sample by ptrace", f"{stop:.0f} µs"))
