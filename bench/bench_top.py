"""What `top -a` costs while it watches a build, on a terminal, beside `perf top`.

Its length is in seconds. The build has BENCH_TOP_JOBS compilers (one for each CPU) and a cgroup of
its own, and only it is sampled.
"""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time

from busy_build import (
    Build,
    Reading,
    add_growth,
    busy_build,
    busy_cpus,
    cgroup_mount,
    percent_of_core,
    read,
)
from common import PERCH, Bench, Command, Row

SECONDS, PEER_SECONDS = 60, 10
JOBS = int(os.environ.get("BENCH_TOP_JOBS", os.cpu_count() or 1))
MOST_PERCENT = 2


def watch(
    bench: Bench, command: Command, build: Build, seconds: float
) -> tuple[list[Reading], bytes]:
    """Runs it on a terminal of 120 by 40. Gives a reading for each second, and what it drew."""
    master, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    environment = {**os.environ, "TERM": "xterm", "HOME": str(bench.folder)}
    words = [str(word) for word in command]
    top = subprocess.Popen(words, stdin=terminal, stdout=terminal, stderr=terminal, env=environment)
    readings, drawn = [read(top.pid, build)], b""
    while readings[-1].time < readings[0].time + seconds and top.poll() is None:
        time.sleep(1)
        while select.select([master], [], [], 0)[0]:
            drawn += os.read(master, 1 << 16)
        readings.append(read(top.pid, build))
    top.kill()
    top.wait()
    os.close(master)
    os.close(terminal)
    return readings, drawn


def run(bench: Bench) -> None:
    mount = cgroup_mount()
    if not mount:
        bench.left_out("top -a", "it needs the right to make a cgroup")
        return
    perf_top = ["perf", "top", "-a", "-F", "47", "--call-graph", "dwarf", "-e", "cpu-clock"]
    seconds = bench.length(SECONDS)
    with busy_build(bench, mount, JOBS) as build:
        confined = ["-G", build.cgroup.name]
        ours, drawn = watch(bench, [PERCH, "top", "-a", *confined], build, seconds)
        theirs, their_drawing = watch(bench, [*perf_top, *confined], build, PEER_SECONDS)
    if b"cc1" not in drawn:
        raise RuntimeError(f"top did not show the compiler: {drawn[-300:]!r}")
    perch, perf = percent_of_core(ours), percent_of_core(theirs)
    peer = (f"perf {perf:.1f}%", f"{perf / perch:.1f}x") if b"cc1" in their_drawing else ("", "")
    cpus = busy_cpus(ours)
    measure = f"top -a: share of a core over {seconds} s of a build that got {cpus:.2f} CPUs"
    bench.add(Row(measure, f"{perch:.2f}%", *peer, f"{MOST_PERCENT}%", perch < MOST_PERCENT))
    add_growth(bench, "top -a", ours)
