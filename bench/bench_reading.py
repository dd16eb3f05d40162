"""Reading a recording far larger than the workloads give."""

import statistics

from common import BUILD, PERCH, ROUNDS, Bench, Row

SAMPLES = 10_000_000
STACKS = 100_000
MOST_MEGABYTES = 200


def run(bench: Bench) -> None:
    bench.cost([BUILD / "bench/large_recording", "perch.data", SAMPLES, STACKS])
    for options in (["report"], ["report", "-g"], ["report", "--sort", "tid,symbol"]):
        costs = [bench.cost([PERCH, *options]) for _ in range(ROUNDS)]
        seconds = statistics.median(cost.cpu_seconds for cost in costs)
        megabytes = max(cost.peak_bytes for cost in costs) / 2**20
        measure = f"{' '.join(options)} of {SAMPLES:,} samples over {STACKS:,} stacks"
        met = seconds < 1 and megabytes < MOST_MEGABYTES
        goal = f"1 s, {MOST_MEGABYTES} MB"
        bench.add(Row(measure, f"{seconds:.2f} s of CPU, {megabytes:.0f} MB", goal=goal, met=met))
