"""perch top, as text and on a terminal."""

import math
import os
import re
import signal
from pathlib import Path

import pytest
from support.harness import wait_until
from support.tmux import terminal  # noqa: F401

FAST = ("-d", "0.1")
ROW = re.compile(r"^ +[<>]?([\d.]+)%(?: ±([\d.]+))? +(\S+) .*?(\S+) +(\S+)$", re.M)


def refreshes(text):
    return text.split("perch top:")[1:]


def rows(refresh):
    """By function: self share, its margin, the third column, and the module."""
    return {
        name: (float(share), float(margin or 0), third, module)
        for share, margin, third, name, module in ROW.findall(refresh)
    }


def share(refresh, name):
    return rows(refresh).get(name, [0])[0]


def read_refresh(process):
    lines = []
    while (line := process.stdout.readline()) != "\n":
        assert line, process.stderr.read()
        lines.append(line)
    return "".join(lines)


def read_until(process, test):
    for _ in range(600):
        if test(refresh := read_refresh(process)):
            return refresh
    raise AssertionError(refresh)


def is_gone(pid):
    return not os.path.exists(f"/proc/{pid}/cwd")


@pytest.fixture(scope="module")
def burner(module_perch):
    return module_perch.compile("before_after.c", "-g", output="burner")


def test_a_command_is_shown_to_its_end_and_gives_its_status(perch):
    program = perch.compile("shares.c")
    result = perch.run("top", "-d", "60", "sh", "-c", f"{program} 1; echo done; exit 7", status=7)
    (refresh,) = refreshes(result.stdout)
    assert result.stdout.startswith("done\n") and "\x1b" not in result.stdout
    assert re.search(r"\d samples/s of cpu-clock at 499 Hz.* of stacks whole, none lost", refresh)
    for name, true_share in ("sixty", 60), ("thirty", 30), ("ten", 10):
        assert share(refresh, name) == pytest.approx(true_share, abs=9)


@pytest.mark.parametrize("sampler", ["perf", "signal", "ptrace"])
def test_every_sampler_serves(ordinary_perch, burner, sampler):
    top = ordinary_perch.start("top", *FAST, "-g", "--sampler", sampler, burner)
    read_until(top, lambda refresh: re.search(r"before .*\n.*← main", refresh))
    (ordinary_perch.folder / "next").touch()
    read_until(top, lambda refresh: share(refresh, "after") > 50)
    (ordinary_perch.folder / "end").touch()
    assert top.wait(60) == 3


def test_old_samples_fade_and_are_forgotten(perch, burner):
    top = perch.start("top", *FAST, "-p", perch.spawn(burner).pid)
    for _ in range(8):
        read_refresh(top)
    (perch.folder / "next").touch()
    fading = [read_until(top, lambda refresh: "after" in rows(refresh))]
    fading += [read_refresh(top) for _ in range(8)]
    shares = [share(refresh, "before") for refresh in fading]
    assert shares[0] > shares[5] and shares[1] > 0 == shares[8]


def test_zero_forgets_at_once(perch, burner):
    top = perch.start("top", *FAST, "-z", "-p", perch.spawn(burner).pid)
    read_until(top, lambda refresh: "before" in rows(refresh))
    (perch.folder / "next").touch()
    read_until(top, lambda refresh: "after" in rows(refresh))
    assert "before" not in rows(read_refresh(top))


def test_margins_follow_the_evidence_that_decay_leaves(perch, burner):
    """Intervals of n samples with weights w are as good as (sum of nw)² / (sum of nw²) samples."""
    flags = ("-n", "-F", "199", "-E", "1", "--iterations", "8", "--sort", "comm")
    shown = refreshes(perch.run("top", *FAST, *flags, "-p", perch.spawn(burner).pid).stdout)
    found = [re.search(r"100\.0% ±([\d.]+) +[\d.]+ +(\d+) ", refresh) for refresh in shown]
    totals = [int(match[2]) if match else 0 for match in found]
    counts = [total - before for before, total in zip([0, *totals], totals)]
    weights = [0.7 ** age for age in reversed(range(8))]
    effective = sum(n * w for n, w in zip(counts, weights)) ** 2
    effective /= sum(n * w * w for n, w in zip(counts, weights))
    wilson = 100 * 1.96**2 / (effective + 1.96**2)
    assert effective < 0.9 * totals[-1]
    assert math.isclose(float(found[-1][1]), wilson, rel_tol=0.1)


def test_it_ends_after_refreshes_or_a_time_and_leaves_the_process_alone(perch, burner):
    process = perch.spawn(burner)
    counted = perch.run("top", *FAST, "--iterations", "3", "-E", "2", "-p", process.pid).stdout
    assert len(refreshes(counted)) == 3 and len(rows(refreshes(counted)[-1])) == 2
    assert f"burner ({process.pid})" in counted
    timed = perch.run("top", "-d", "60", "--duration", "0.2", "-p", process.pid).stdout
    assert len(refreshes(timed)) == 1 and process.poll() is None


def test_it_ends_with_the_process_and_with_its_reader(perch, burner):
    process = perch.spawn(burner)
    unread, watching = (perch.start("top", *FAST, "-p", process.pid) for _ in range(2))
    read_refresh(unread)
    unread.stdout.close()
    assert unread.wait(60) == 0
    read_refresh(watching)
    process.kill()
    assert watching.wait(60) == 0


def test_a_command_and_its_children_end_with_top(perch):
    top = perch.start("top", *FAST, "sh", "-c", "sleep 600 & echo $! > pid; wait")
    pid = wait_until(lambda: "".join(map(Path.read_text, perch.folder.glob("pid"))), "it runs")
    top.stdout.close()
    assert top.wait(60) == 0
    wait_until(lambda: is_gone(int(pid)), "the grandchild has ended")


def test_the_whole_of_a_cgroup_and_nothing_else(root_perch, cgroup, burner):
    root_perch.spawn("sh", "-c", "while :; do :; done")
    cgroup.spawn(root_perch, burner)
    top = root_perch.start("top", *FAST, "-G", cgroup.name, "--sort", "comm,symbol")
    refresh = read_until(top, lambda refresh: re.search("burner +before", refresh))
    assert "at 47 Hz" in refresh or "at 19 Hz" in refresh
    assert " sh " not in refresh
    top.send_signal(signal.SIGTERM)
    assert top.wait(60) == 0


@pytest.mark.parametrize("flag, in_kernel", [("-K", False), ("-U", True)])
def test_one_side_of_the_kernel_is_hidden(root_perch, flag, in_kernel):
    command = ("dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=400000")
    shown = rows(root_perch.run("top", "-d", "60", flag, *command).stdout)
    assert {module == "[kernel]" for *_, module in shown.values()} == {in_kernel}


def test_filters_and_source_lines(perch):
    flags = ("--focus", "thirty|ten", "--percentage", "relative", "--sort", "srcfile,symbol")
    text = perch.run("top", "-d", "60", *flags, perch.compile("shares.c", "-g"), "1").stdout
    assert "The filters kept" in text and "sixty" not in text
    assert 55 < float(re.search(r"([\d.]+)% .* shares\.c +thirty", text)[1]) < 90


def test_wall_time_counts_a_sleeper_in_every_interval(perch):
    top = perch.start("top", *FAST, "-z", "--wall", "--fold-kernel", "sleep", "600")
    read_until(top, lambda refresh: share(refresh, "clock_nanosleep") == 100)
    assert "0.00 of 1.0 threads running" in read_refresh(top)
    top.terminate()
    top.wait(60)


def test_each_event_has_its_table(perch):
    text = perch.run("top", "-e", "cpu-clock,page-faults", perch.compile("shares.c"), "0.05").stdout
    assert re.search(r"of cpu-clock.*CPUs(.|\n)*of page-faults(.|\n)*count/s", text)


def test_loss_is_shown(perch, burner):
    top = perch.start("top", *FAST, "--sampler", "perf", "-m", "128K", "-F", "5000", burner)
    read_until(top, lambda refresh: "before" in rows(refresh))
    top.send_signal(signal.SIGSTOP)
    child = Path(f"/proc/{top.pid}/task/{top.pid}/children").read_text().split()[0]

    def ticks():
        return int(Path(f"/proc/{child}/stat").read_text().split()[13])

    start = ticks()
    wait_until(lambda: ticks() > start + 10, "the ring has overflowed")
    top.send_signal(signal.SIGCONT)
    read_until(top, lambda refresh: re.search(r"[\d.]+% lost", refresh))
    top.terminate()
    top.wait(60)


@pytest.mark.parametrize(
    "flags, status, message",
    [
        (["-d", "0.001", "true"], 2, "between 0.05 and"),
        (["-K", "-U", "true"], 2, "would hide everything"),
        (["--time", "1,2", "true"], 2, "top shows the last seconds"),
        (["--focus", "(", "touch", "ran"], 2, "--focus"),
        (["-p", "no-such-process"], 1, "no-such-process"),
        (["no-such-command"], 127, "command not found"),
    ],
)
def test_mistakes_are_named(perch, flags, status, message):
    assert message in perch.run("top", *flags, status=status).stderr
    assert not (perch.folder / "ran").exists()


def test_the_browser_is_live_and_keeps_its_place(perch, terminal, burner):  # noqa: F811
    terminal.start("top", *FAST, burner)
    terminal.wait_for_cursor("before")
    terminal.press("/")
    terminal.type("^(before|after|main)$")
    terminal.press("End", "c", "Enter")
    terminal.wait("▾ main.*\n.*→ before")
    (perch.folder / "next").touch()
    terminal.wait("▾ main.*\n.*→ after", without="▸ before")
    terminal.wait_for_cursor("▾ main")
    terminal.press("Home", "a")
    terminal.wait("after in burner", "[0-9a-f]+: ")
    terminal.press("q", "s", "End", "Enter")
    terminal.type("srcline")
    terminal.wait("started with --inline")
    terminal.press("z")
    terminal.wait(r"\[no decay\]")
    (perch.folder / "end").touch()
    terminal.wait(r"\[ended with status 3\]")
    terminal.press("q")
    assert terminal.status() == 3


def test_a_pause_holds_the_picture(perch, terminal, burner):  # noqa: F811
    process = perch.spawn(burner)
    terminal.start("top", *FAST, "-p", process.pid)
    terminal.wait("before")
    terminal.press("f")
    paused = terminal.wait(r"\[paused\]")
    (perch.folder / "next").touch()
    witness = perch.start("top", *FAST, "-p", process.pid)
    read_until(witness, lambda refresh: share(refresh, "after") > 50)
    assert terminal.screen() == paused
    terminal.press("f")
    terminal.wait("after", without="paused")


def test_a_commands_output_is_kept_off_the_screen(terminal, burner):  # noqa: F811
    terminal.start("top", *FAST, burner, "talk")
    assert "complaint" not in terminal.wait("▸ before")
    terminal.press("O")
    terminal.wait("^ red without input\n a complaint")
    terminal.press("q", "q")
    assert terminal.status() == 0
    terminal.wait("^red without input\na complaint")


def test_a_flood_of_output_is_cut_to_its_end(terminal):  # noqa: F811
    terminal.start("top", *FAST, "seq", "500000")
    terminal.wait("ended with status 0")
    terminal.press("O")
    terminal.wait("^ 500000$")
    terminal.press("q", "q")
    assert terminal.status() == 0
    terminal.wait("^499999\n500000\n")


@pytest.mark.parametrize("way", ["q", "C-c", signal.SIGTERM])
def test_leaving_restores_the_terminal_and_ends_the_command(perch, terminal, way):  # noqa: F811
    terminal.start("top", *FAST, "sh", "-c", "echo $$ > pid; exec sleep 600")
    terminal.wait("samples/s")
    pid = wait_until(lambda: "".join(map(Path.read_text, perch.folder.glob("pid"))), "it runs")
    terminal.press("C-z")
    terminal.wait("Stopped")
    terminal.wait_until_restored()
    terminal.type("fg")
    terminal.wait("samples/s")
    terminal.press(way) if isinstance(way, str) else os.kill(terminal.jobs()[0], way)
    assert terminal.status() in (0, 130) and is_gone(int(pid))


def test_an_error_is_left_on_the_screen(terminal):  # noqa: F811
    terminal.start("top", "no-such-command")
    terminal.wait("cannot run no-such-command")
    assert terminal.status() == 127


def test_without_a_browser_the_reason_stays_above_the_text(terminal, burner):  # noqa: F811
    terminal.start("top", *FAST, "-E", "1", "--iterations", "2", burner, before="TERM=unheard-of")
    terminal.wait("ncurses-term(.|\n)*samples/s(.|\n)*samples/s")
    assert terminal.status() == 0


def test_stdio_refreshes_in_place(terminal, burner):  # noqa: F811
    terminal.resize(80, 10)
    terminal.start("top", "--stdio", *FAST, "--iterations", "5", "--", burner)
    terminal.wait("before")
    wait_until(lambda: not terminal.jobs(), "it has ended")
    screen = terminal.screen()
    assert screen.startswith("perch top:") and screen.count("samples/s") == 1
