"""clang++'s stacks played back: through the unwinder beside libdw's, and through the recorder."""

from dataclasses import dataclass
from statistics import median

from common import BUILD, ROUNDS, WORKLOADS, Bench, Row

UNWINDING_GOAL = 20
LARGE_RATE, FLOOD_RATE = 128_000, 400_000
LEAST_ALIKE, LEAST_PACE = 0.99, 0.97


@dataclass(frozen=True)
class Offer:
    """What became of the samples that one recording was offered."""

    offered: int
    recorded: int
    lost: int
    seconds: float
    cpu_seconds: float


def add_unwinding(bench: Bench, lines: list[list[str]]) -> None:
    stacks, alike, frames, _ = (int(word) for word in lines[0][1:])
    if alike < LEAST_ALIKE * stacks:
        raise RuntimeError(f"perch and libdw agree on only {alike} of {stacks} stacks")
    passes = [line for line in lines if line[0] == "pass"]
    ours, theirs = (median(int(line[column]) for line in passes) / frames for column in (1, 2))
    bench.add(Row(
        f"Unwinding a frame with warm rules ({frames / alike:.0f} to a stack)",
        f"{ours:.1f} ns",
        f"libdw {theirs:,.0f} ns",
        f"{theirs / ours:.0f}x",
        f"{UNWINDING_GOAL}x",
        theirs >= UNWINDING_GOAL * ours,
    ))


def offers_at(bench: Bench, lines: list[list[str]], rate: int) -> list[Offer]:
    offers = []
    for _, file, *numbers in (line for line in lines if line[1].startswith(f"{rate}-")):
        warm_up, offered, time, cpu_time = map(int, numbers)
        info = bench.info(file)
        recorded = info["observations"] - warm_up
        offers.append(Offer(offered, recorded, info["lost"], time / 1e9, cpu_time / 1e9))
    return offers


def add_throughput(bench: Bench, lines: list[list[str]]) -> None:
    _, stacks, _, size = (int(word) for word in lines[0][1:])
    paced, flooded = offers_at(bench, lines, LARGE_RATE), offers_at(bench, lines, FLOOD_RATE)
    lost = median(offer.lost for offer in paced)
    cores = median(offer.cpu_seconds / offer.seconds for offer in paced)
    # Copying into the queue is the recorder's work too, so it must not fall behind either.
    kept_pace = median(offer.offered / offer.seconds for offer in paced) >= LEAST_PACE * LARGE_RATE
    bench.add(Row(
        f"Replay of {LARGE_RATE:,} samples a second, {size / stacks / 1024:.0f} KB each",
        f"{lost:,.0f} lost, {cores:.2f} cores" + ("" if kept_pace else ", fell behind"),
        goal="none lost",
        met=lost == 0 and kept_pace,
    ))
    most = median(offer.recorded / offer.seconds for offer in flooded)
    measure = "Replay under overload: samples recorded a second"
    figure, goal = f"{round(most, -3):,.0f}", f"{LARGE_RATE:,}"
    bench.add(Row(measure, figure, goal=goal, met=most >= LARGE_RATE))
    dropped = sum(offer.offered - offer.recorded for offer in flooded)
    counted = sum(offer.lost for offer in flooded)
    measure = "Replay under overload: dropped samples counted"
    bench.add(Row(measure, f"{counted:,} of {dropped:,}", goal="all", met=0 < counted == dropped))


def run(bench: Bench) -> None:
    replay = BUILD / "bench/replay"
    output = bench.output([replay, ROUNDS, LARGE_RATE, FLOOD_RATE, *WORKLOADS["clang++"]])
    lines = [line.split() for line in output.splitlines()]
    add_unwinding(bench, lines)
    add_throughput(bench, lines)
