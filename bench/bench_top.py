"""What `top -a` costs while it watches a build, on a terminal, beside `perf top`.

Its length is in seconds. The build has BENCH_TOP_JOBS compilers (one for each CPU) and a cgroup of
its own, and only it is sampled.
"""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from common import PERCH, ROOT, Bench, Command, Row

SECONDS, PEER_SECONDS = 75, 15
JOBS = int(os.environ.get("BENCH_TOP_JOBS", os.cpu_count() or 1))
MOST_PERCENT, MOST_GROWTH = 2, 1.1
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


def cpu_seconds(pid: int, with_children: bool = False) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15 if with_children else 13])) / os.sysconf("SC_CLK_TCK")


def read(pid: int, jobs: list[int]) -> Reading:
    folder = Path(f"/proc/{pid}")
    return Reading(
        time.monotonic(),
        cpu_seconds(pid),
        int((folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE"),
        len(os.listdir(folder / "fd")),
        sum(cpu_seconds(job, with_children=True) for job in jobs),
    )


def cgroup_mount() -> Path | None:
    rows = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    mounts = [row[1] for row in rows if row[2] == "cgroup" and "perf_event" in row[3]]
    mounts += [row[1] for row in rows if row[2] == "cgroup2"]
    return Path(mounts[0]) if mounts and os.access(mounts[0], os.W_OK) else None


@contextmanager
def busy_build(bench: Bench, mount: Path) -> Iterator[tuple[str, list[int]]]:
    """Yields the name of the build's cgroup, and its jobs' pids."""
    cgroup = Path(tempfile.mkdtemp(prefix="perch-bench-", dir=mount))
    command: Command = ["nice", "-n", "19", "sh", "-c", BUILD_LOOP, cgroup, ROOT]
    jobs = [bench.start(command, {"TMPDIR": str(bench.folder)}) for _ in range(JOBS)]
    try:
        yield cgroup.name, [job.pid for job in jobs]
    finally:
        for job in jobs:
            job.kill()
            job.wait()
        while cgroup.exists():
            time.sleep(0.1)
            with suppress(OSError):  # until the last compiler is done
                cgroup.rmdir()


def watch(
    bench: Bench, command: Command, jobs: list[int], seconds: float
) -> tuple[list[Reading], bytes]:
    """Runs it on a terminal of 120 by 40. Gives a reading for each second, and what it drew."""
    master, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    environment = {**os.environ, "TERM": "xterm", "HOME": str(bench.folder)}
    words = [str(word) for word in command]
    top = subprocess.Popen(words, stdin=terminal, stdout=terminal, stderr=terminal, env=environment)
    readings, drawn = [read(top.pid, jobs)], b""
    while readings[-1].time < readings[0].time + seconds and top.poll() is None:
        time.sleep(1)
        while select.select([master], [], [], 0)[0]:
            drawn += os.read(master, 1 << 16)
        readings.append(read(top.pid, jobs))
    top.kill()
    top.wait()
    os.close(master)
    os.close(terminal)
    return readings, drawn


def percent_of_core(readings: list[Reading]) -> float:
    first, last = readings[0], readings[-1]
    return 100 * (last.cpu_seconds - first.cpu_seconds) / (last.time - first.time)


def add_growth(bench: Bench, readings: list[Reading]) -> None:
    """The first fifth fills the history and the caches."""
    fifth = len(readings) // 5
    parts = readings[fifth:2 * fifth], readings[-fifth:]
    early, late = (statistics.median(r.resident_bytes for r in part) / MIB for part in parts)
    sizes = f"{early:.1f} MB, then {late:.1f} MB"
    measure = "top -a: resident memory in the second fifth and the last"
    goal, met = f"{MOST_GROWTH}x", late <= MOST_GROWTH * early
    bench.add(Row(measure, sizes, ratio=f"{late / early:.2f}x", goal=goal, met=met))
    files = (max(reading.open_files for reading in part) for part in parts)
    bench.add(Row("top -a: open files, likewise", "{}, then {}".format(*files)))


def run(bench: Bench) -> None:
    mount = cgroup_mount()
    if not mount:
        bench.left_out("top -a", "it needs the right to make a cgroup")
        return
    perf_top = ["perf", "top", "-a", "-F", "47", "--call-graph", "dwarf", "-e", "cpu-clock"]
    seconds = bench.length(SECONDS)
    with busy_build(bench, mount) as (cgroup, jobs):
        ours, drawn = watch(bench, [PERCH, "top", "-a", "-G", cgroup], jobs, seconds)
        theirs, their_drawing = watch(bench, [*perf_top, "-G", cgroup], jobs, PEER_SECONDS)
    if b"cc1" not in drawn:
        raise RuntimeError(f"top did not show the compiler: {drawn[-300:]!r}")
    perch, perf = percent_of_core(ours), percent_of_core(theirs)
    peer = (f"perf {perf:.1f}%", f"{perf / perch:.1f}x") if b"cc1" in their_drawing else ("", "")
    cpus = (ours[-1].build_seconds - ours[0].build_seconds) / (ours[-1].time - ours[0].time)
    measure = f"top -a: share of a core over {seconds} s of a build that got {cpus:.2f} CPUs"
    bench.add(Row(measure, f"{perch:.2f}%", *peer, f"{MOST_PERCENT}%", perch < MOST_PERCENT))
    add_growth(bench, ours)
