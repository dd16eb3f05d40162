"""The flame graph page of a million samples in 100,000 distinct stacks, in headless Chromium."""

import importlib
import random
import statistics
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from common import PERCH, ROOT, ROUNDS, Bench, Row

SAMPLES, STACKS, FUNCTIONS, THREADS = 1_000_000, 100_000, 20_000, 8
ACTIONS = ("open", "zoom", "search", "invert", "range")
GOALS = {"open": 2000, "zoom": 100}

# Each action is timed until the browser has painted what it did.
TIMED = """
const [action, done] = arguments;
const at = (id, x, y) => {
  const box = document.getElementById(id).getBoundingClientRect();
  return {clientX: box.left + x * box.width, clientY: box.top + y};
};
const actions = {
  zoom: () => document.getElementById('frames')
    .dispatchEvent(new MouseEvent('click', at('frames', 0.02, 3.5 * 18))),
  search: () => Object.assign(document.getElementById('search'), {value: 'function_12'})
    .dispatchEvent(new Event('input')),
  invert: () => document.getElementById('direction').lastChild.click(),
  range: () => document.getElementById('lanes')
    .dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight'})),
};
const address = location.hash;
const start = performance.now();
actions[action]();
requestAnimationFrame(() => setTimeout(() =>
  done(location.hash === address ? null : performance.now() - start)));
"""
OPENED = "return performance.getEntriesByName('drawn')[0].startTime"


def write_recording(folder: Path) -> None:
    """Stacks are about 20 deep, and each branches off an earlier one."""
    synthetic = importlib.import_module("support.synthetic")
    generator = random.Random(1)
    segment = synthetic.Segment()
    paths = [[segment.stack("main")]]
    leaves: set[int] = set()
    while len(leaves) < STACKS:
        earlier = generator.choice(paths)
        path = earlier[:generator.randint(1 + len(earlier) * 2 // 3, len(earlier))][:30]
        calls = generator.randint(1, 8)
        for _ in range(calls):
            path.append(segment.stack([f"function_{generator.randrange(FUNCTIONS)}"], path[-1]))
        paths.append(path if len(paths) > 50 else path[:2])
        leaves.add(path[-1])
    stacks = [*leaves, *generator.choices(list(leaves), k=SAMPLES - STACKS)]
    generator.shuffle(stacks)
    for index, stack in enumerate(stacks):
        segment.add(stack, tid=10 + index % THREADS, time=index // THREADS * synthetic.MS)
    synthetic.save(SimpleNamespace(folder=folder, open=str), segment)


def page_cpu(driver: Any) -> float:
    """The milliseconds that the page's own thread has run, which other load does not stretch."""
    metrics = driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return 1000 * float(next(item["value"] for item in metrics if item["name"] == "TaskDuration"))


def timed(driver: Any, action: str) -> tuple[float, float]:
    before = page_cpu(driver)
    taken = driver.execute_async_script(TIMED, action)
    if taken is None:
        raise RuntimeError(f"{action} changed nothing on the page")
    return taken, page_cpu(driver) - before


def run(bench: Bench) -> None:
    sys.path.append(str(ROOT / "tests"))
    browser = importlib.import_module("support.browser")
    write_recording(bench.folder)
    cost = bench.cost([PERCH, "flame"])
    page = bench.folder / "flame.html"
    bench.add(Row("flame of a million samples: writing",
                  f"{cost.seconds:.2f} s, {page.stat().st_size / 2**20:.1f} MB"))
    results: dict[str, list[tuple[float, float]]] = {action: [] for action in ACTIONS}
    with browser.chromium() as driver:
        driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        for _ in range(ROUNDS):
            browser.open_page(driver, page.as_uri())
            results["open"].append((driver.execute_script(OPENED), page_cpu(driver)))
            for action in ACTIONS[1:]:
                results[action].append(timed(driver, action))
    for action, pairs in results.items():
        taken, cpu = (statistics.median(pair[part] for pair in pairs) for part in (0, 1))
        goal = GOALS.get(action)
        bench.add(Row(f"flame of a million samples: {action}",
                      f"{taken:.0f} ms ({cpu:.0f} ms of the page's CPU)",
                      goal=f"under {goal} ms" if goal else "", met=taken < goal if goal else None))
