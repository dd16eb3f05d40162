"""The four workloads and `true`, recorded in turn by perch, perf and, where it may run, samply."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

from common import PERCH, ROUNDS, WORKLOADS, Bench, Command, Row, median_of_alternating
from recorders import OWN, PERF, SAMPLY, Recorder, why_not_samply

PERF_REPORT: Command = ["perf", "report", "--stdio", "--no-inline"]
SHORT_ROUNDS = 2 * ROUNDS + 1


@dataclass
class Figures:
    """Each round's values, by measure, workload and recorder."""

    values: dict[tuple[str, str, str], list[float]] = field(
        default_factory=lambda: defaultdict(list)
    )

    def note(self, measure: str, workload: str, recorder: Recorder, value: float) -> None:
        self.values[measure, workload, recorder.name].append(value)

    def pair(self, measure: str, workload: str, peer: Recorder) -> tuple[float, float]:
        return (
            median(self.values[measure, workload, OWN.name]),
            median(self.values[measure, workload, peer.name]),
        )


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.{1 if seconds < 0.02 else 0}f} ms"


def in_bytes(size: float) -> str:
    return f"{size:,.0f} B"


def compared(
    measure: str,
    pair: tuple[float, float],
    peer: Recorder,
    show: Callable[[float], str],
    goal: int | None,
) -> Row:
    ours, theirs = pair
    ratio = theirs / ours
    figures = (show(ours), f"{peer.name} {show(theirs)}", f"{ratio:.{1 if ratio < 10 else 0}f}x")
    return Row(measure, *figures, f"{goal}x" if goal else "", ratio >= goal if goal else None)


def record_round(
    bench: Bench, figures: Figures, workload: str, command: Command, peers: list[Recorder]
) -> None:
    for recorder in (OWN, *peers):
        cpu = bench.cost(recorder.command(command)).own_cpu_seconds
        size = recorder.size(bench)
        figures.note("samples", workload, recorder, size.samples)
        figures.note("size", workload, recorder, size.bytes / size.samples)
        if recorder is PERF:
            report = bench.cost(PERF_REPORT)
            figures.note("report", workload, PERF, report.seconds)
            cpu += report.cpu_seconds  # this is where perf unwinds and names
        if recorder is OWN and PERF in peers:
            for _ in range(SHORT_ROUNDS):
                figures.note("report", workload, OWN, bench.cost([PERCH, "report", "-g"]).seconds)
        figures.note("cpu", workload, recorder, cpu)


def add_uncached(bench: Bench) -> None:
    """The rows before find the kernel's symbols and libc's debug sections in the cache."""
    command, off = OWN.command(WORKLOADS["sqlite3"]), {"PERCH_CACHE_MB": "0"}
    (cpu,) = median_of_alternating(lambda: bench.cost(command, off).own_cpu_seconds)
    bench.add(Row("Recorder's CPU time without its cache: sqlite3", milliseconds(cpu)))


def add_start_up(bench: Bench, peers: list[Recorder]) -> None:
    figures = Figures()
    for _ in range(SHORT_ROUNDS):
        for recorder in (OWN, *peers):
            figures.note("time", "true", recorder, bench.cost(recorder.command(["true"])).seconds)
    for peer in peers:
        pair, goal = figures.pair("time", "true", peer), 10 if peer is PERF else 1
        bench.add(compared("`record -- true`, start to end", pair, peer, milliseconds, goal))


def add_recordings(bench: Bench, workloads: dict[str, Command], peers: list[Recorder]) -> None:
    figures = Figures()
    for workload, command in workloads.items():
        for _ in range(ROUNDS):
            record_round(bench, figures, workload, command, peers)
    measures: list[tuple[str, str, Callable[[float], str], dict[str, int | None]]] = [
        ("cpu", "Recorder's CPU time, naming included", milliseconds, {"perf": None, "samply": 2}),
        ("size", "Recording size, a sample", in_bytes, {"perf": 100, "samply": 1}),
        ("report", "`report -g`", milliseconds, {"perf": 20}),
        ("samples", "Samples", "{:,.0f}".format, {"samply": None}),
    ]
    for measure, title, show, goals in measures:
        for peer in (peer for peer in peers if peer.name in goals):
            for workload in workloads:
                pair = figures.pair(measure, workload, peer)
                bench.add(compared(f"{title}: {workload}", pair, peer, show, goals[peer.name]))


def run(bench: Bench) -> None:
    obstacle = why_not_samply()
    peers = [PERF] if obstacle else [PERF, SAMPLY]
    add_recordings(bench, WORKLOADS, peers)
    add_start_up(bench, peers)
    add_uncached(bench)
    if obstacle:
        measure = "CPU time, size and start-up beside samply"
        bench.add(Row(measure, "left out", obstacle, goal="2x, 1x, 1x"))
