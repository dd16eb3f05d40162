"""What one sample costs the program without perf events, beside gperftools.

Both sample at every tick of the kernel's, whose own cost is taken off.
"""

import ctypes.util
from collections.abc import Callable, Mapping

from common import PERCH, ROOT, ROUNDS, Bench, Command, Row, median_of_alternating

DEPTHS = (10, 60)


def gap(
    bench: Bench, prefix: Command, depth: int, env: Mapping[str, str] | None = None
) -> Callable[[], float]:
    """In microseconds."""
    return lambda: float(bench.output([*prefix, "./interruptions", depth], env)) / 1000


def record(sampler: str) -> Command:
    return [PERCH, "record", "--sampler", sampler]


def compare(bench: Bench, depth: int, library: str) -> None:
    gperftools = {"LD_PRELOAD": library, "CPUPROFILE": "cpu.prof", "CPUPROFILE_FREQUENCY": "1000"}
    tick, signal, peer, ptrace = median_of_alternating(
        gap(bench, [], depth),
        gap(bench, record("signal"), depth),
        gap(bench, [], depth, gperftools),
        gap(bench, record("ptrace"), depth),
        rounds=4 * ROUNDS + 1,
    )
    if not all((tick, signal, peer, ptrace)):
        bench.left_out(f"a sample {depth} frames deep", "the machine is too busy")
        return
    ours, theirs = signal - tick, peer - tick
    costs = (f"{ours:.1f} µs", f"gperftools {theirs:.1f} µs", f"{theirs / ours:.1f}x")
    bench.add(Row(f"a sample by signal, {depth} frames deep", *costs, "1x", ours <= theirs))
    bench.add(Row(f"a sample by ptrace, {depth} frames deep", f"{ptrace:.0f} µs"))


def run(bench: Bench) -> None:
    library = ctypes.util.find_library("profiler")
    if not library:
        bench.left_out("a sample by signal", "google-perftools is not installed")
        return
    bench.cost(["cc", "-O2", "-o", "interruptions", ROOT / "bench/programs/interruptions.c"])
    for depth in DEPTHS:
        compare(bench, depth, library)
