"""The four workloads, beside `perf record --call-graph dwarf` at the same rate."""

import json

from common import BUILD, PERCH, WORKLOADS, Bench, Command, Row, median_of_alternating

PERF_RECORD = ["perf", "record", "-q", "-F", "997", "-e", "cpu-clock", "--call-graph", "dwarf"]
PERF_REPORT = ["perf", "report", "--stdio", "--no-inline", "-i", "perf.data"]
LEAST_WHOLE = {"clang++": 96.5}


def add_times(bench: Bench, measure: str, ours: Command, theirs: Command, goal: int) -> None:
    perch, perf = median_of_alternating(
        lambda: bench.cost(ours).seconds, lambda: bench.cost(theirs).seconds
    )
    times = (f"{perch * 1000:.1f} ms", f"perf {perf * 1000:,.0f} ms")
    bench.add(Row(measure, *times, f"{perf / perch:.0f}x", f"{goal}x", perf >= goal * perch))


def compare_recordings(bench: Bench, name: str, command: Command) -> None:
    bench.cost([*PERF_RECORD, "-o", "perf.data", "--", *command])
    bench.cost([PERCH, "record", "--sampler", "perf", "-o", "perch.data", "--", *command])
    info = json.loads(bench.output([PERCH, "info", "--format", "json"]))
    whole, least = 100 - 100 * info["truncated"] / info["samples"], LEAST_WHOLE.get(name, 99.5)
    bench.add(Row(f"{name}: stacks whole", f"{whole:.2f}%", goal=f"{least}%", met=whole >= least))

    perf_samples = bench.output(["perf", "script", "-G", "-F", "tid", "-i", "perf.data"]).count(
        "\n"
    )
    ours = (bench.folder / "perch.data").stat().st_size / info["samples"]
    theirs = (bench.folder / "perf.data").stat().st_size / perf_samples
    sizes = (f"{ours:.1f}", f"perf {theirs:,.0f}", f"{theirs / ours:.0f}x")
    bench.add(Row(f"{name}: bytes a sample", *sizes, "100x", theirs >= 100 * ours))
    add_times(bench, f"{name}: report -g", [PERCH, "report", "--stdio", "-g"], PERF_REPORT, 20)


def run(bench: Bench) -> None:
    for name, command in WORKLOADS.items():
        compare_recordings(bench, name, command)
    add_times(bench, "record -- true", [PERCH, "record", "true"], [*PERF_RECORD, "true"], 10)
    replay = bench.output([BUILD / "bench/replay", *WORKLOADS["clang++"]]).split()
    nanoseconds, depth = (float(word) for word in replay[-2:])
    measure = f"unwinding clang++'s stacks ({depth:.0f} frames each) with warm rules"
    bench.add(Row(measure, f"{nanoseconds:.1f} ns a frame"))
