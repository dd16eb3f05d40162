"""The recorder's peak memory through many short processes, and with many threads at once."""

from statistics import median

from common import ROOT, ROUNDS, Bench, Command, Row
from recorders import OWN

FEW_PROCESSES, PROCESSES, THREADS = 1_000, 10_000, 1_000
MOST_MEGABYTES = 100


def peak_megabytes(bench: Bench, workload: Command, kind: str, least: int) -> float:
    peak = bench.cost(OWN.command(workload)).peak_bytes
    if (seen := bench.info()[kind]) < least:
        raise RuntimeError(f"only {seen} {kind} were sampled")
    return peak / 2**20


def short_processes(bench: Bench, count: int) -> float:
    """Most end before their first sample."""
    workload = ["sh", "-c", f"seq {count} | xargs -n 1 -P 2 true"]
    return peak_megabytes(bench, workload, "processes", count // 20)


def run(bench: Bench) -> None:
    source = ROOT / "bench/programs/crowd.c"
    bench.cost(["cc", "-O2", "-pthread", f"-I{ROOT}/tests/programs", source, "-o", "crowd"])
    rounds = [
        (
            short_processes(bench, FEW_PROCESSES),
            short_processes(bench, PROCESSES),
            peak_megabytes(bench, ["./crowd", THREADS], "threads", THREADS // 2),
        )
        for _ in range(ROUNDS)
    ]
    few, many, threads = (median(column) for column in zip(*rounds))
    goal = f"{MOST_MEGABYTES} MB"
    measure = f"Recorder's memory through {PROCESSES:,} short processes"
    figures = f"{many:.0f} MB ({few:.0f} through {FEW_PROCESSES:,})"
    bench.add(Row(measure, figures, goal=goal, met=many < MOST_MEGABYTES))
    measure = f"Recorder's memory with {THREADS:,} busy threads"
    bench.add(Row(measure, f"{threads:.0f} MB", goal=goal, met=threads < MOST_MEGABYTES))
