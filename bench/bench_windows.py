"""perch.exe under Wine, on one busy thread. Rates count the looks that were really taken, for each
second that the program ran. In Wine a look is several round trips to its server, so the slowing is
Wine's figure and says little about Windows.
"""

import os
import statistics
import subprocess
import time
from pathlib import Path

from common import BUILD, ROOT, ROUNDS, Bench, Command, Row

WINE = Path("/usr/lib/wine/wine64")
SERVER = Path("/usr/lib/wine/wineserver64")
GOAL = 800
START_SECONDS = 0.4


def run(bench: Bench) -> None:
    program = BUILD / "windows/perch.exe"
    if not WINE.exists() or not program.exists():
        bench.left_out("Windows", "needs wine64 and `make windows`")
        return
    programs = ROOT / "tests/programs"
    bench.output(["x86_64-w64-mingw32-gcc", "-O2", "-municode", f"-I{programs}",
                  programs / "windows/load.c", "-o", "load.exe"])
    (bench.folder / "wine").mkdir()
    env = {"WINEPREFIX": str(bench.folder / "wine"), "WINEDEBUG": "-all",
           "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe="}
    with bench.start([SERVER, "--foreground", "--persistent"], env) as server:
        try:
            time.sleep(START_SECONDS)  # or the first program would start a server of its own
            bench.start([WINE, "wineboot", "--init"], env).wait()
            measure(bench, program, env, server.pid)
        finally:
            bench.start([SERVER, "-k"], env).wait()


def keep_together(pids: list[int]) -> None:
    one_cpu = {min(os.sched_getaffinity(0))}
    for pid in pids:
        for tid in os.listdir(f"/proc/{pid}/task"):
            os.sched_setaffinity(int(tid), one_cpu)


def measure(bench: Bench, program: Path, env: dict[str, str], server: int) -> None:
    def seconds(command: Command, together: bool = False) -> float:
        start = time.perf_counter()
        process = bench.start([WINE, *command], env)
        if together:
            time.sleep(START_SECONDS)  # the program must not inherit it
            keep_together([server, process.pid])
        if process.wait():
            raise subprocess.CalledProcessError(process.returncode, str(command[0]))
        os.sched_setaffinity(server, os.sched_getaffinity(0))
        return time.perf_counter() - start

    load: Command = ["load.exe", "quarters", bench.length(4)]
    for together, how in ((False, "placed by Linux"), (True, "kept on one CPU")):
        rates, slowings = [], []
        for _ in range(ROUNDS):
            alone = seconds(load)
            slowings.append(seconds([program, "record", "-q", "--", *load], together) / alone)
            info = bench.info()
            rates.append(info["observations"] / info["duration_seconds"])
        rate = statistics.median(rates)
        bench.add(Row(f"Samples a second, with perch and Wine's server {how}", f"{rate:.0f}",
                      goal=f"at least {GOAL}", met=rate >= GOAL))
        bench.add(Row("Run time when so recorded", f"{statistics.median(slowings):.2f}x",
                      "1x alone"))
