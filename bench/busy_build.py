"""A build that repeats in a cgroup of its own, and readings of a profiler that watches it.

The build's niceness is BENCH_BUILD_NICE (19 by default).
"""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from common import ROOT, Bench, Command, Row, cpu_clock

NICE = os.environ.get("BENCH_BUILD_NICE", "19")
MOST_GROWTH = 1.1
MIB = 1 << 20

# Every round links and runs a program that is new, as a build does.
BUILD_LOOP = """
echo $$ > "$0/cgroup.procs"; cd "$(mktemp -d -p .)"
while :; do
  for file in "$1"/src/base/*.c "$1"/src/analysis/*.c; do
    gcc -O2 -D_GNU_SOURCE -I"$1/src" -c "$file"
  done
  g++ -O2 -c "$1/workloads/words.cpp"
  round=$((round + 1))
  echo "int main(void) { return $round < 0; }" | gcc -x c - -o "test$round" && "./test$round"
done
"""


@dataclass(frozen=True)
class Reading:
    time: float
    cpu_seconds: float
    resident_bytes: int
    open_files: int
    build_seconds: float


def seconds_with_children(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Build:
    cgroup: Path
    jobs: list[int]

    def cpu_seconds(self) -> float:
        """Without cgroup v2's count, a compiler's time shows only once it has ended."""
        counts = self.cgroup / "cpu.stat"
        words = counts.read_text().split() if counts.exists() else []
        if "usage_usec" in words:
            return int(words[words.index("usage_usec") + 1]) / 1e6
        return sum(seconds_with_children(job) for job in self.jobs)


def read(pid: int, build: Build) -> Reading:
    folder = Path(f"/proc/{pid}")
    return Reading(
        time.monotonic(),
        cpu_clock(pid),
        int((folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE"),
        len(os.listdir(folder / "fd")),
        build.cpu_seconds(),
    )


def cgroup_mount() -> Path | None:
    rows = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    mounts = [row[1] for row in rows if row[2] == "cgroup" and "perf_event" in row[3]]
    mounts += [row[1] for row in rows if row[2] == "cgroup2"]
    return Path(mounts[0]) if mounts and os.access(mounts[0], os.W_OK) else None


@contextmanager
def busy_build(bench: Bench, mount: Path, count: int) -> Iterator[Build]:
    cgroup = Path(tempfile.mkdtemp(prefix="perch-bench-", dir=mount))
    command: Command = ["nice", "-n", NICE, "sh", "-c", BUILD_LOOP, cgroup, ROOT]
    jobs = [bench.start(command, {"TMPDIR": str(bench.folder)}) for _ in range(count)]
    try:
        yield Build(cgroup, [job.pid for job in jobs])
    finally:
        for job in jobs:
            job.kill()
            job.wait()
        while cgroup.exists():
            time.sleep(0.1)
            with suppress(OSError):  # until the last compiler is done
                cgroup.rmdir()


def percent_of_core(readings: list[Reading]) -> float:
    first, last = readings[0], readings[-1]
    return 100 * (last.cpu_seconds - first.cpu_seconds) / (last.time - first.time)


def busy_cpus(readings: list[Reading]) -> float:
    first, last = readings[0], readings[-1]
    return (last.build_seconds - first.build_seconds) / (last.time - first.time)


def add_growth(bench: Bench, subject: str, readings: list[Reading]) -> None:
    """The first fifth fills the history and the caches."""
    fifth = len(readings) // 5
    parts = readings[fifth:2 * fifth], readings[-fifth:]
    early, late = (statistics.median(r.resident_bytes for r in part) / MIB for part in parts)
    sizes = f"{early:.1f} MB, then {late:.1f} MB"
    measure = f"{subject}: resident memory in the second fifth and the last"
    goal, met = f"{MOST_GROWTH}x", late <= MOST_GROWTH * early
    bench.add(Row(measure, sizes, ratio=f"{late / early:.2f}x", goal=goal, met=met))
    files = (max(reading.open_files for reading in part) for part in parts)
    bench.add(Row(f"{subject}: open files, likewise", "{}, then {}".format(*files)))
