"""perch.exe under Wine, on one busy thread. Rates count the looks that were really taken, for each
second that the program ran. In Wine a look is several round trips to its server, so the slowing is
Wine's figure and says little about Windows.
"""

import statistics
import subprocess
import time
from pathlib import Path

from common import BUILD, ROOT, ROUNDS, Bench, Command, Row

WINE = Path("/usr/lib/wine/wine64")
SERVER = Path("/usr/lib/wine/wineserver64")
GOAL = 800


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
    bench.start([SERVER, "-p"], env).wait()
    try:
        bench.start([WINE, "cmd", "/c", "exit"], env).wait()
        measure(bench, program, env)
    finally:
        bench.start([SERVER, "-k"], env).wait()
        bench.start([SERVER, "-w"], env).wait()


def measure(bench: Bench, program: Path, env: dict[str, str]) -> None:
    def seconds(command: Command) -> float:
        start = time.perf_counter()
        if bench.start([WINE, *command], env).wait():
            raise subprocess.CalledProcessError(1, str(command[0]))
        return time.perf_counter() - start

    load: Command = ["load.exe", "quarters", bench.length(4)]
    rates, slowings = [], []
    for _ in range(ROUNDS):
        alone = seconds(load)
        slowings.append(seconds([program, "record", "-q", "--", *load]) / alone)
        info = bench.info()
        rates.append(info["observations"] / info["duration_seconds"])
    rate = statistics.median(rates)
    bench.add(Row("Samples a second on one busy thread, under Wine", f"{rate:.0f}",
                  goal=f"at least {GOAL}", met=rate >= GOAL))
    bench.add(Row("Run time when recorded, under Wine", f"{statistics.median(slowings):.2f}x",
                  "1x alone"))
