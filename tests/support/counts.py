"""Reads the counts of perch stat, and of perf stat."""

import json
import subprocess

from support.marks import PERF

NOT_SUPPORTED = "<not supported>"
NOT_COUNTED = "<not counted>"


def rows_of(text):
    """The objects that -j printed, each with its count as `value`: a number, or why it is none."""
    rows = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
    for row in rows:
        shown = row["counter-value"]
        row["value"] = shown if shown.startswith("<") else float(shown)
    return rows


def counts_of(text):
    return {row["event"]: row["value"] for row in rows_of(text)}


def stat(perch, *arguments, **options):
    return counts_of(perch.run("stat", "-j", *arguments, **options).stderr)


def perf_stat(perch, *arguments):
    process = perch.spawn(
        *PERF, "stat", *arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    _, err = process.communicate(timeout=120)
    assert process.returncode == 0, err
    return err


def start_waiting(perch, *command):
    """Starts known_counts with "wait", and returns once its workers are there."""
    process = perch.spawn(*command, "wait", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline() == "ready\n"
    return process


def stat_while(perch, target, *arguments):
    """Lets a waiting target do its rounds once stat counts, and gives the rows."""
    # A command beside -p or -G starts when counting has, and ends when its input does.
    timer = ("sh", "-c", "echo counting; exec cat")
    counter = perch.start("stat", "-j", *arguments, "--", *timer, stdin=subprocess.PIPE)
    assert counter.stdout.readline() == "counting\n", counter.stderr.read()
    target.stdin.close()
    assert target.wait(60) == 0
    _, err = counter.communicate("", timeout=60)
    assert counter.returncode == 0, err
    return rows_of(err)
