"""Real firmware under QEMU, from the timer's interrupt to the report."""

import json
import random
import re
import shutil

import pytest
from support.confined import notes
from support.firmware import CORE, FIRMWARE, FREESTANDING, IMAGES, run_cortex_m, run_x86
from support.harness import output_of

M4F = {"CPU": "-mcpu=cortex-m4 -mfloat-abi=hard", "BOARD": "mps2-an386"}
TRAPS = ["-DDEMO_TRAPS", "-DDEMO_FLAGS=PERCH_PROCESS_STACK"]
REAL_TIME = ("--event", "wall-clock")
BUILDS = {
    "demo": run_cortex_m,
    "cyclic": lambda to: run_cortex_m(to, "-DDEMO_CYCLIC_MS=1", "-DDEMO_FLAGS=PERCH_TEXT"),
    "traps": lambda to: run_cortex_m(to, *TRAPS),
    "float-callers": lambda to: run_cortex_m(to, "-DDEMO_CALLERS=32", **M4F),
    "float-traps-callers": lambda to: run_cortex_m(to, "-DDEMO_CALLERS=32", *TRAPS, **M4F),
    "x86": run_x86,
}


@pytest.fixture(scope="module")
def built(module_perch):
    def folder_of(name):
        folder = module_perch.folder / name
        return folder if folder.exists() else BUILDS[name](folder)

    return folder_of


def imported(perch, folder, image="firmware.elf", capture="capture.bin", output="perch.data"):
    perch.run("import", folder / capture, "--image", folder / image, "-o", output)
    return perch.open(output)


def heavy_share(recording):
    rows = recording.rows()
    return 100 * rows["heavy"]["self"] / (rows["heavy"]["self"] + rows["light"]["self"])


def self_counts(recording):
    return {name: row["self"] for name, row in recording.rows().items() if row["self"]}


@pytest.mark.parametrize("name", BUILDS)
def test_the_load_reads_as_it_is(perch, built, name):
    recording = imported(perch, built(name))
    assert heavy_share(recording) == pytest.approx(75, abs=2)
    assert recording.info()["lost"] == 0 and notes(recording) == ""

    cpu, real = recording.stacks(), recording.stacks(*REAL_TIME)
    assert cpu.share("await_input") < 0.2
    assert real.through("await_input").total == pytest.approx(cpu.total, rel=0.01)

    rows = recording.rows()
    assert rows["poll_kernel"]["total_percent"] > 5
    assert rows["poll_kernel"]["sys_percent"] > 80
    assert rows["heavy"]["sys_percent"] == 0
    poller = 3
    calls = recording.stacks("--tid", poller)
    assert calls.share("poll_kernel") > 97


@pytest.mark.parametrize("name", ["demo", "x86"])
def test_elf_map_and_nm_agree(perch, built, name):
    folder = built(name)
    for listing, flags in {"plain.txt": [], "sized.txt": ["-S", "-n"]}.items():
        (folder / listing).write_text(output_of("nm", *flags, folder / "firmware.elf"))
    expected = self_counts(imported(perch, folder))
    for image in ("firmware.map", "plain.txt", "sized.txt"):
        recording = imported(perch, folder, image)
        assert self_counts(recording) == expected, image
        assert "does not fit" not in notes(recording)


@pytest.mark.parametrize("name", ["float-callers", "float-traps-callers", "x86"])
def test_snapshots_give_callers(perch, built, name):
    recording = imported(perch, built(name))
    stacks = recording.stacks()
    assert stacks.percent(stacks.whole()) > 99
    assert stacks.ending("worker_task", "process_block", "heavy").total == \
        stacks.through("heavy").total
    assert stacks.share("poller_task", "poll_kernel") == stacks.share("poll_kernel")
    waits = recording.stacks(*REAL_TIME)
    assert waits.share("sleeper_task", "await_input") == waits.share("await_input")
    assert "takes the ELF file" in notes(imported(perch, built(name), "firmware.map"))


def test_a_short_snapshot_is_marked_as_cut(perch):
    folder = run_cortex_m(perch.folder / "short", "-DDEMO_CALLERS=1")
    stacks = imported(perch, folder).stacks().through("heavy")
    assert stacks.total and stacks.share("[truncated]", "process_block", "heavy") == 100


def test_every_view_reads_it(perch, built):
    recording = imported(perch, built("demo"))
    assert recording.report()["weight"] == pytest.approx(3e9, rel=0.01)
    assert 1 < recording.stacks().share("[idle]") < 10
    by_task = recording.read("report", "--stdio", "--sort", "thread")
    assert all(task in by_task for task in ("worker", "poller", "sleeper"))
    listing = recording.read("annotate", "heavy")
    assert re.search(r"%.*subs +r\d, #1", listing) and "damaged" not in listing
    assert "DWARF" not in listing
    # Instructions without samples have their lines from the ELF file in the recording.
    (heavy,) = json.loads(recording.read("annotate", "--format", "json", "heavy"))["functions"]
    unsampled = [row for row in heavy["lines"] if row["kind"] == "instruction" and not row["self"]]
    assert unsampled and all(row["file"].endswith("load.c") for row in unsampled)
    assert "heavy" in perch.run("diff", "perch.data", "perch.data").stdout
    recording.read("flame", "-o", "flame.html")
    assert "poll_kernel" in (perch.folder / "flame.html").read_text()


def test_only_the_timer_sees_into_critical_sections(perch, built):
    def inside(name):
        return imported(perch, built(name)).stacks().share("poll_kernel", "most_urgent")

    assert inside("demo") > 3 and inside("cyclic") == 0


def test_a_full_table_counts_what_it_drops_or_flushes(perch, built):
    whole = imported(perch, built("demo")).info()["samples"]
    dropping = imported(perch, run_cortex_m(perch.folder / "a", "-DDEMO_PLACES=8"))
    info = dropping.info()
    assert info["lost"] > 0 and info["samples"] + info["lost"] == pytest.approx(whole, rel=0.01)
    assert "dropped" in notes(dropping)
    options = ["-DDEMO_PLACES=48", "-DDEMO_FLAGS=PERCH_FLUSH_WHEN_FULL"]
    folder = run_cortex_m(perch.folder / "b", *options)
    assert (folder / "capture.bin").read_bytes().count(b"sleeper") > 3, "one name for each save"
    flushing = imported(perch, folder)
    assert flushing.info()["lost"] == 0 and heavy_share(flushing) == pytest.approx(75, abs=2)


def test_commands_choose_tasks_while_they_run(perch):
    folder = run_cortex_m(perch.folder / "shell", MAIN=IMAGES / "shell.c")
    replies = re.findall(r"^> .*?: (\w+ ?\w*)", (folder / "capture.bin").read_text(), re.M)
    assert replies == ["the profiler", "no such", "usage", "usage"] + ["ok"] * 6
    recording = imported(perch, folder)
    assert recording.stacks().share("heavy") == 0 and recording.stacks().share("poll_kernel") > 90
    real_time = recording.report(*REAL_TIME)["weight"]
    assert real_time == pytest.approx(200e6, rel=0.03)
    assert recording.info()["lost"] == 0 and notes(recording) == ""


def test_hours_of_samples_overflow_no_counter(perch):
    recording = imported(perch, run_cortex_m(perch.folder / "long", MAIN=IMAGES / "long_run.c"))
    assert self_counts(recording) == {"usermain": 1100000} and recording.info()["lost"] == 0


def test_tasks_without_names_go_by_their_functions(perch, built):
    assert "sleeper_task" in imported(perch, built("x86")).read("report", "--sort", "thread")


def test_budgets(perch):
    folder = run_cortex_m(perch.folder / "cost", MAIN=IMAGES / "cost.c")
    lines = (folder / "capture.bin").read_text().splitlines()
    cost = {name: int(value) for name, value in map(str.split, lines)}
    assert 50 < cost["user"] <= 150 and cost["system"] <= 350
    assert cost["places"] == 64 and cost["ram"] <= 1024
    parts = ["perch_rtos", "perch_save", "cortex_m", "tkernel", "tkernel_cortex_m"]
    sizes = output_of("arm-none-eabi-size", "-t", *(folder / f"{part}.o" for part in parts))
    assert int(sizes.splitlines()[-1].split()[0]) <= 2048


@pytest.mark.parametrize("target, ports", [
    ("riscv32-none-elf", []), ("thumbv6m-none-eabi", ["cortex_m.c"])])
def test_it_needs_no_library_on_other_targets(perch, target, ports):
    sources = [*CORE, *(FIRMWARE / "ports" / port for port in ["no_kernel.c", *ports])]
    output_of("clang", f"--target={target}", "-Os", *FREESTANDING, "-c", *sources, cwd=perch.folder)
    needed = output_of("nm", "-uj", *perch.folder.glob("*.o")).split()
    assert needed and all(name.startswith("perch_") for name in needed), needed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_terminal_log_reads_as_the_clean_capture(perch, built, encoding):
    folder = built("cyclic")
    log = "booting\r\n" * 10000
    for number, line in enumerate((folder / "capture.bin").read_text().splitlines()):
        log += f"[12:00:{number:02}.5] uart:~$ \x1b[32m{line}\x1b[0m\r\r\nsensor: {number} °C\r\n"
    (folder / "log.txt").write_text(log, encoding)
    recording = imported(perch, folder, capture="log.txt", output="log.data")
    assert recording.stacks().pairs == imported(perch, folder).stacks().pairs
    assert notes(recording) == ""


def test_damage_and_cuts_lose_only_their_frames(perch, built):
    folder = built("demo")
    clean, whole = (folder / "capture.bin").read_bytes(), imported(perch, folder).info()["samples"]
    middle = len(clean) // 2
    harms = {
        "1 of the capture's": clean[:middle] + bytes([clean[middle] ^ 4]) + clean[middle + 1:],
        "cut short": clean[:middle],
        "damaged or missing": clean[middle:],
    }
    for note, harmed in harms.items():
        (folder / "harmed.bin").write_bytes(harmed)
        info = imported(perch, folder, capture="harmed.bin").info()
        assert info["samples"] and info["lost"] and info["samples"] + info["lost"] == whole
        assert note in "".join(info["notes"])


def test_lost_stack_words_make_no_false_callers(perch, built):
    folder = built("float-callers")
    harmed, chance = bytearray((folder / "capture.bin").read_bytes()), random.Random(1)
    for _ in range(2000):
        harmed[chance.randrange(len(harmed))] ^= 1
    (folder / "harmed.bin").write_bytes(harmed)
    stacks = imported(perch, folder, capture="harmed.bin").stacks().through("heavy")
    assert 50 < stacks.percent(stacks.whole()) < 100
    assert stacks.whole().share("worker_task", "process_block", "heavy") == 100


@pytest.mark.parametrize("image", ["firmware.elf", "firmware.map"])
def test_symbols_of_another_build_get_a_warning(perch, built, image):
    shutil.copy(built("traps") / image, perch.folder)
    result = perch.run("import", built("demo") / "capture.bin", "--image", image, "-q")
    assert "does not fit the capture" in notes(perch.open()), result.stderr
