"""Completion, as installed, with the Tab key in real shells."""

import re
import shutil
import subprocess

import pytest
from conftest import perch_in_new_folder
from support import tables
from support.harness import PERCH, wait_until
from support.tmux import Terminal

SHELLS = {
    "bash": (
        "XDG_DATA_DIRS=$PWD/usr/share:/usr/share bash --norc",
        "source /usr/share/bash-completion/bash_completion; PS1='<''<'",
    ),
    "zsh": (
        "zsh -f",
        "fpath=($PWD/usr/share/zsh/site-functions $fpath); autoload compinit; compinit -uD;"
        " PS1='<''<'",
    ),
    "fish": (
        # Without this folder, fish would read all manual pages in the background.
        "mkdir -p .local/share/fish/generated_completions; XDG_DATA_DIRS=$PWD/usr/share fish",
        "set -g fish_autosuggestion_enabled 0; function fish_prompt; echo -n '<''<'; end",
    ),
}
LINES = {
    "perch ann": "perch annotate",
    "perch help doc": "perch help doctor",
    "perch record --dur": "perch record --duration",
    "perch record --sampler pt": "perch record --sampler ptrace",
    "perch export --format=spe": "perch export --format=speedscope",
    "perch report --sort comm,srcl": "perch report --sort comm,srcline",
    "perch stat -e cs,minor-f": "perch stat -e cs,minor-faults",
    "perch report -qi som": "perch report -qi some.data",
    "perch report --input=som": "perch report --input=some.data",
    "perch flame two": r"perch flame two\ words.data",
    "perch annotate --source-dir so": "perch annotate --source-dir sources/",
    "perch ctl sn": "perch ctl snapshot",
    "perch record -p 1,quiet-sl": "perch record -p 1,quiet-sleeper",
    "perch record -F 99 quiet-sl": "perch record -F 99 quiet-sleeper",
    "perch stat -e cs:u --repeat=2 -- perch doc": "perch stat -e cs:u --repeat=2 -- perch doctor",
}


@pytest.fixture(scope="module")
def home():
    with perch_in_new_folder() as perch:
        prefix = perch.folder / "usr"
        subprocess.run(["cmake", "--install", PERCH.parent, "--prefix", prefix], check=True,
                       stdout=subprocess.DEVNULL)
        perch.environment["PATH"] = f"{prefix}/bin:/usr/bin:/bin"
        (perch.folder / "sources").mkdir()
        for name in ("some.data", "two words.data"):
            (perch.folder / name).touch()
        perch.spawn(shutil.copy("/bin/sleep", prefix / "bin" / "quiet-sleeper"), 600)
        yield perch


@pytest.fixture
def terminal(home):
    opened = Terminal(home)
    yield opened
    opened.close()
    wait_until(lambda: subprocess.run([*opened.command, "ls"], capture_output=True).returncode,
               "tmux has ended")


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key(terminal, shell):
    start, settings = SHELLS[shell]
    terminal.type(start)
    terminal.type(settings)
    terminal.wait(r"^<<\s*\Z")
    for typed, completed in LINES.items():
        terminal.tmux("send-keys", "-l", "--", typed, ";", "send-keys", "Tab")
        terminal.wait(rf"^<<{re.escape(completed)}\s*\Z")
        terminal.press("C-u")


def offered(*words):
    first, *rows = tables.output_of("__complete", *words).splitlines()
    assert first.startswith("words\t")
    return dict(row.split("\t") for row in rows)


def test_it_offers_the_commands_and_options_of_the_help():
    assert list(offered("")) == [*tables.commands(), "help"]
    for command in tables.commands():
        assert set(offered(command, "-")) == tables.shown_options(command) | {"--help"}


def test_it_offers_the_choices_that_an_error_lists():
    checked = 0
    for command in tables.commands():
        for option in re.findall(r"(--[\w-]+) [A-Z]+", tables.output_of("help", command)):
            error = tables.complaint(command, option, "nonsense")
            if listed := re.search(r"is not one of (.*?) \(see", error):
                assert list(offered(command, option, "")) == listed[1].split(", ")
                checked += 1
    assert checked > 20


def test_it_offers_pids_with_their_names(home):
    pid = str(home.started[0].pid)
    for words in (["record", "-p"], ["top", "-t"], ["ctl", "start"]):
        assert offered(*words, pid[:-1])[pid] == "quiet-sleeper"


def test_a_name_that_would_steer_the_terminal_is_not_offered(perch):
    for name in ("odd-\x1b[2J", "odd-plain"):
        perch.spawn(shutil.copy("/bin/sleep", perch.folder / name), 60)
    assert list(offered("record", "-p", "odd-")) == ["odd-plain"]


def test_it_offers_cgroups_and_tracepoints(root_perch, cgroup):
    cgroup.child("inner")
    assert set(offered("top", "-G", cgroup.name)) == {cgroup.name, f"{cgroup.name}/inner"}
    assert "sched:sched_switch" in offered("stat", "-e", "sched:sched_sw")
