"""The reading commands of perch.exe, held against those on Linux."""

import gzip
import json

import pytest
from support.harness import Recording, wait_until
from support.tmux import Terminal
from support.wine import WINE

READINGS = [
    ["report", "--stdio", "-g"],
    ["report", "--format", "json", "--sort", "dso,symbol,srcline"],
    ["report", "--format", "csv", "--focus", r"^(three|one)_\w+s$", "--hide", "sp[a-i]n"],
    ["script"],
    ["info"],
    ["export", "--format", "folded"],
    ["export", "--format", "speedscope"],
]


@pytest.fixture(scope="module")
def recordings(module_perch, module_wine):
    program = module_wine.compile("windows/load.c", "-municode", compiler="clang")
    return {
        "linux": module_perch.record(module_perch.compile("quarters.c", "-g"), 400).path,
        "windows": module_wine.record(program.name, "quarters", 0.4).path,
    }


@pytest.mark.parametrize("origin", ["linux", "windows"])
def test_both_systems_read_a_recording_alike(perch, wine, recordings, origin):
    here, there = (Recording(runner, recordings[origin]) for runner in (perch, wine))
    assert here.stacks().share("three_quarters", "spin") > 40
    for reading in READINGS:
        assert there.read(*reading) == here.read(*reading), reading


def test_flame_graphs_and_differences(perch, wine, recordings):
    for runner in (perch, wine):
        runner.run("flame", "-i", recordings["windows"], "-o", "flame.svg")
        runner.run("flame", "-i", recordings["windows"], "-o", "flame.html")
    assert (wine.folder / "flame.svg").read_bytes() == (perch.folder / "flame.svg").read_bytes()
    assert (wine.folder / "flame.html").read_text().rstrip().endswith("</html>")
    words = ["diff", "--format", "json", recordings["linux"], recordings["windows"]]
    assert wine.run(*words).stdout == perch.run(*words).stdout


def test_diff_records_both_commands_through_the_shell(wine):
    wine.compile("windows/load.c", "-municode")
    result = wine.run("diff", "--runs", 2, "--format", "json", "--before",
                      'echo "noise" && load work 0.1', "--after", '"load.exe" quarters 0.1')
    rows = {row["symbol"]: row for row in json.loads(result.stdout)["rows"]}
    assert rows["spin"]["before"] > 0 and rows["spin"]["after"] > 0


def test_pprof_is_written_and_read_as_on_linux(perch, wine, recordings):
    for runner in (perch, wine):
        runner.run("export", "--format", "pprof", "-i", recordings["linux"], "-o", "out.pb.gz")
    packed = gzip.decompress((wine.folder / "out.pb.gz").read_bytes())
    assert packed == gzip.decompress((perch.folder / "out.pb.gz").read_bytes())
    wine.run("import", "out.pb.gz", "-o", "back.data")
    assert wine.open("back.data").stacks().pairs == perch.open("out.pb.gz").stacks().pairs
    (wine.folder / "cut.pb").write_bytes(packed[:-3])
    assert "cut.pb" in wine.run("report", "-i", "cut.pb", status=1).stderr


def test_pipes_carry_every_byte(wine, recordings):
    folded = "main;naïve\x1a 3\r\nmain;other 1\r\n"
    assert wine.run("export", "--format", "folded", "-i", "-", input=folded).stdout.count("\n") == 2
    with open(wine.folder / "piped.data", "wb") as output:
        wine.run("import", "-", "-o", "-", input=folded, stdout=output)
    assert wine.open("piped.data").stacks().total == 4


def test_annotate_shows_source_lines(wine, recordings):
    listing = Recording(wine, recordings["windows"]).read("annotate", "spin")
    assert "the hot line" in listing or '__asm__ volatile("");' in listing


def test_what_windows_lacks_says_so(wine):
    for command in ("stat", "top", "list", "doctor"):
        assert f"'{command}' is not available on Windows" in wine.run(command, status=1).stderr
    (wine.folder / "perf.data").write_bytes(b"PERFILE2" + bytes(200))
    assert "perch import" in wine.run("report", "-i", "perf.data", status=1).stderr
    for options, reason in (
        (["-e", "cycles"], "Windows has no event 'cycles'"),
        (["--sampler", "perf"], "Windows has no perf sampler"),
        (["-G", "group"], "Windows has no cgroups"),
    ):
        result = wine.run("record", *options, "--", "cmd", "/c", "exit", status=None)
        assert result.returncode and reason in result.stderr


def test_a_reader_that_leaves_is_no_error(wine, recordings):
    script = wine.start("script", "-i", recordings["linux"])
    script.stdout.close()
    assert (script.stderr.read(), script.wait()) == ("", 0)


def test_a_console_shows_unicode_and_the_browser(wine, recordings):
    terminal = Terminal(wine)
    try:
        terminal.start("report", "--stdio", "-i", recordings["windows"], before=WINE)
        terminal.wait(r"±\d.* spin +load\.exe", without=r"\[\d+m")
        wait_until(lambda: not terminal.jobs(), "the report is over")
        terminal.start("report", "-i", recordings["windows"], before=f"clear; {WINE}")
        terminal.wait("▸ spin", "q quit")
        terminal.press("Enter")
        terminal.wait("▾ spin")
        terminal.press("q")
        wait_until(lambda: not terminal.jobs(), "the browser has ended")
    finally:
        terminal.close()
