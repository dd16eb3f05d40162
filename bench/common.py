"""What benchmarks share: running and measuring commands, and the table of results.

A benchmark is a file bench_TOPIC.py with a function `run(bench: Bench) -> None`.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
PERCH = Path(os.environ.get("PERCH", BUILD / "perch"))
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))

Command = Sequence[str | int | Path]

WORKLOADS: dict[str, Command] = {
    "python3": ["/usr/bin/python3", ROOT / "workloads/documents.py"],
    "sqlite3": ["sqlite3", ":memory:", "-init", ROOT / "workloads/tables.sql", ".quit"],
    "g++": ["g++", "-O2", "-c", ROOT / "workloads/words.cpp"],
    "clang++": ["clang++", "-O2", "-std=c++17", "-c", ROOT / "workloads/words.cpp"],
}


@dataclass(frozen=True)
class Cost:
    """Of a command, with the descendants that it waited for."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int
    own_cpu_seconds: float  # of its threads, without the descendants


@dataclass(frozen=True)
class Row:
    measure: str
    perch: str
    peer: str = ""
    ratio: str = ""
    goal: str = ""
    met: bool | None = None


def median_of_alternating(*measures: Callable[[], float], rounds: int = ROUNDS) -> list[float]:
    """Takes the measures in turn, so that a noisy spell falls on all of them."""
    results = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*results)]


def cpu_clock(pid: int) -> float:
    """The seconds that a process's threads have run, as by clock_getcpuclockid."""
    return time.clock_gettime(~pid << 3 | 2)


@dataclass
class Bench:
    """A scratch folder, and the rows so far."""

    folder: Path
    rows: list[Row] = field(default_factory=list)
    given_length: int | None = None

    def length(self, default: int) -> int:
        """The number after the topic's name, as in `top=600`."""
        return self.given_length or default

    def start(
        self,
        command: Command,
        env: Mapping[str, str] | None = None,
        stdout: int = subprocess.DEVNULL,
    ) -> "subprocess.Popen[bytes]":
        """The scratch folder is the home too, so that caches end up there."""
        return subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder,
            env={**os.environ, "HOME": str(self.folder), "XDG_CACHE_HOME": "", **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.DEVNULL,
        )

    def output(self, command: Command, env: Mapping[str, str] | None = None) -> str:
        process = self.start(command, env, subprocess.PIPE)
        text = process.communicate()[0].decode(errors="replace")
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return text

    def cost(self, command: Command, env: Mapping[str, str] | None = None) -> Cost:
        """Runs a command with its output thrown away."""
        start = time.perf_counter()
        process = self.start(command, env)
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        seconds, own = time.perf_counter() - start, cpu_clock(process.pid)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, own)

    def info(self, file: str = "perch.data") -> Any:
        return json.loads(self.output([PERCH, "info", "--format", "json", "-i", file]))

    def add(self, row: Row) -> None:
        self.rows.append(row)
        print(f"  {row.measure}: {row.perch}  {row.peer}", file=sys.stderr)

    def left_out(self, measure: str, reason: str) -> None:
        self.add(Row(measure, f"left out: {reason}"))
