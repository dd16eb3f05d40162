"""Reading recordings far larger than the workloads give."""

from statistics import median

from common import BUILD, PERCH, ROUNDS, Bench, Command, Row

FEW, MANY, STACKS = 1_000_000, 10_000_000, 100_000
MOST_SECONDS, MOST_MEGABYTES, MOST_GROWTH = 1, 200, 1.1
REPORTS = ("report", "report -g", "report --sort tid,symbol")

Reading = tuple[float, float]  # seconds and megabytes


def read_both(bench: Bench, report: str) -> list[Reading]:
    commands: list[Command] = [[PERCH, *report.split(), "-i", f"{n}.data"] for n in (FEW, MANY)]
    rounds = [[bench.cost(command) for command in commands] for _ in range(ROUNDS)]
    return [
        (median(cost.seconds for cost in costs), max(cost.peak_bytes for cost in costs) / 2**20)
        for costs in zip(*rounds)
    ]


def run(bench: Bench) -> None:
    for samples in (FEW, MANY):
        bench.cost([BUILD / "bench/large_recording", f"{samples}.data", samples, STACKS])
    time_growth = memory_growth = 0.0
    for report in REPORTS:
        (few_seconds, few_megabytes), (seconds, megabytes) = read_both(bench, report)
        time_growth = max(time_growth, seconds / few_seconds)
        memory_growth = max(memory_growth, megabytes / few_megabytes)
        bench.add(Row(
            f"`{report}`, 10 million samples",
            f"{seconds:.2f} s, {megabytes:.0f} MB",
            goal=f"{MOST_SECONDS} s, {MOST_MEGABYTES} MB",
            met=seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES,
        ))
    bench.add(Row(
        "From 1 to 10 million, the worst of these",
        f"time {time_growth:.1f}x, memory {memory_growth:.2f}x",
        goal=f"{MANY // FEW}x, {MOST_GROWTH}x",
        met=time_growth <= MANY / FEW and memory_growth <= MOST_GROWTH,
    ))
