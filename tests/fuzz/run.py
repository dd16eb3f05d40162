#!/usr/bin/python3
"""Runs the fuzz targets: briefly and seeded, or for a given time each.

Inputs that reach new code, and any that fails, are kept in BUILD/fuzz/corpus. A failing one that
has been mended belongs in tests/fuzz/cases/TARGET, where every run begins with it.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent)]
sys.dont_write_bytecode = True

import seeds  # noqa: E402

SHORT_RUNS = 1000
TARGETS = sorted(path.stem.removeprefix("fuzz_") for path in HERE.glob("fuzz_*.c"))


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def fuzz(target, options):
    home = options.build / "fuzz" / "corpus" / target
    first, scratch = fresh(home / "seeds"), fresh(home / "scratch")
    for number, seed in enumerate(getattr(seeds, target)(scratch)):
        (first / str(number)).write_bytes(seed)
    found = home / "found" if options.seconds else fresh(home / "short")
    found.mkdir(exist_ok=True)
    length = [f"-max_total_time={options.seconds}"] if options.seconds else [
        "-seed=1", f"-runs={SHORT_RUNS}"]
    command = [
        options.build / "fuzz" / f"fuzz_{target}", found, first, *HERE.glob(f"cases/{target}"),
        *length, f"-artifact_prefix={home}/", f"-timeout={options.timeout}", "-rss_limit_mb=2048",
        "-malloc_limit_mb=1024", "-close_fd_mask=3", "-print_final_stats=1",
    ]
    began = time.monotonic()
    with open(home / "log", "w") as log:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log, cwd=scratch)
        _, status, usage = os.wait4(process.pid, 0)
    text = (home / "log").read_text(errors="replace")
    runs = re.search(r"number_of_executed_units: (\d+)", text)
    edges = re.findall(r"cov: (\d+)", text)
    print(f"fuzz {target}: {'FAILED' if status else 'passed'}, {runs[1] if runs else '?'} runs, "
          f"{edges[-1] if edges else '?'} edges, {time.monotonic() - began:.0f} s, "
          f"{usage.ru_utime + usage.ru_stime:.0f} s of CPU", flush=True)
    if status:
        print(*(line for line in text.splitlines()[-100:] if line[:1] != "#"), sep="\n", flush=True)
    return not status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=" ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=0, help="for each target")
    parser.add_argument("--timeout", type=int, default=60, help="seconds for one input")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--build", type=lambda path: Path(path).resolve(),
                        default=HERE.parents[1] / "build" / "asan")
    options = parser.parse_args()
    for unknown in set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown}")
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = list(pool.map(lambda target: fuzz(target, options), options.targets or TARGETS))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
