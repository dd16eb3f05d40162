"""Reporting on perf's own DWARF recordings of the workloads, beside perf."""

from common import PERCH, WORKLOADS, Bench, Row, median_of_alternating

GOAL = 3


def run(bench: Bench) -> None:
    for name, workload in WORKLOADS.items():
        bench.cost(["perf", "record", "-F", 1000, "--call-graph", "dwarf", "--", *workload])
        report = ["report", "--stdio", "-i", "perf.data"]
        # With inlining, perf's report of clang takes minutes; perch's has it.
        ours, theirs = median_of_alternating(
            lambda: bench.cost([PERCH, *report]).seconds,
            lambda: bench.cost(["perf", *report, "--no-inline"]).seconds,
        )
        size = (bench.folder / "perf.data").stat().st_size
        bench.add(Row(
            f"report of perf.data, {name} ({size / 2**20:.0f} MB)",
            f"{ours * 1000:.0f} ms",
            f"perf {theirs * 1000:.0f} ms",
            f"{theirs / ours:.1f}x faster",
            f"{GOAL}x",
            theirs / ours >= GOAL,
        ))
