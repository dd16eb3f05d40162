"""What `record -a --rotate 10` at 99 Hz costs beside a repeating build, and whether it grows.

Its length is in seconds: `fleet=3600` is the hour that the goals are set for. Only the build is
sampled: it has a cgroup of its own, and a compiler for each CPU. The recorder's CPU time is that of
all its threads from its start, and most of it follows the number of samples, so the row says how
many CPUs the build kept busy. The course of the run goes to standard error.
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from busy_build import (
    MIB,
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

SUBJECT = "record -a --rotate 10 -F 99"
MOST_PERCENT, KEEP, STAGES = 0.5, 30, 12


@dataclass
class Tally:
    """Of the finished pieces, each read before --keep removes it."""

    last: str = ""
    pieces: int = 0
    samples: int = 0
    lost: int = 0
    size: int = 0
    most_on_disk: int = 0

    def take_new(self, bench: Bench, folder: Path) -> None:
        finished = sorted(folder.glob("*Z"))
        self.most_on_disk = max(self.most_on_disk, len(finished))
        for piece in finished:
            if piece.name > self.last:
                facts = json.loads(bench.output([PERCH, "info", "--format", "json", "-i", piece]))
                if not facts["complete"]:
                    raise RuntimeError(f"{piece.name} is not complete")
                self.last = piece.name
                self.pieces += 1
                self.samples += facts["samples"]
                self.lost += facts["lost"]
                self.size += piece.stat().st_size


def print_stage(start: float, stage: list[Reading]) -> None:
    now = stage[-1]
    print(
        f"  {now.time - start:5.0f} s: {now.resident_bytes / MIB:5.1f} MB, {now.open_files:3} open"
        f" files, {percent_of_core(stage):.2f}% of a core, {busy_cpus(stage):.2f} CPUs busy",
        file=sys.stderr,
    )


def watch(bench: Bench, build: Build, seconds: int) -> tuple[list[Reading], Tally]:
    folder, tally = bench.folder / "pieces", Tally()
    command: Command = [PERCH, "record", "-a", "-G", build.cgroup.name, "-F", 99]
    recorder = bench.start([*command, "--rotate", 10, "--keep", KEEP, "-o", f"{folder}/"])
    readings, stage = [replace(read(recorder.pid, build), cpu_seconds=0)], 0
    try:
        while readings[-1].time < readings[0].time + seconds and recorder.poll() is None:
            time.sleep(1)
            readings.append(read(recorder.pid, build))
            tally.take_new(bench, folder)
            if readings[-1].time >= readings[stage].time + seconds / STAGES:
                print_stage(readings[0].time, readings[stage:])
                stage = len(readings) - 1
    finally:
        recorder.terminate()
        recorder.wait()
    if recorder.returncode:
        raise subprocess.CalledProcessError(recorder.returncode, recorder.args)
    tally.take_new(bench, folder)
    if "cc1" not in bench.output([PERCH, "report", "--sort", "comm", "-i", folder]):
        raise RuntimeError("the pieces do not show the compiler")
    return readings, tally


def add_cost(bench: Bench, readings: list[Reading], part: str, goal: bool) -> None:
    percent, cpus = percent_of_core(readings), busy_cpus(readings)
    row = Row(f"{SUBJECT}: share of a core {part}, with {cpus:.2f} CPUs busy", f"{percent:.2f}%")
    bench.add(replace(row, goal=f"{MOST_PERCENT}%", met=percent < MOST_PERCENT) if goal else row)


def run(bench: Bench) -> None:
    mount, seconds = cgroup_mount(), bench.length(50)
    if not mount:
        bench.left_out(SUBJECT, "it needs the right to make a cgroup")
        return
    with busy_build(bench, mount, os.cpu_count() or 1) as build:
        readings, tally = watch(bench, build, seconds)
    add_cost(bench, readings, f"over {seconds} s", goal=seconds >= 600)
    add_cost(bench, readings[len(readings) // 2:], "in the second half", goal=True)
    add_growth(bench, SUBJECT, readings)
    counts = f"{tally.samples:,} in {tally.pieces} pieces, {tally.lost} lost"
    bench.add(Row(f"{SUBJECT}: samples", counts, goal="none lost", met=not tally.lost))
    sizes = f"{tally.size / tally.pieces / 1000:.0f} KB, {tally.most_on_disk}"
    bench.add(Row(f"{SUBJECT}: mean size of a piece, and most on disk with --keep {KEEP}", sizes))
