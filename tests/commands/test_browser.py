"""The browser, as `perch report` opens it on a terminal."""

import os
import re
import signal

import pytest
from support.harness import PROGRAMS, wait_until
from support.synthetic import COUNT, LOST, MS, SYSTEM, WALL, Frame, Segment, kernel, save
from support.tmux import terminal  # noqa: F401

COLOUR = r"\x1b\[(\d+;)*3[1-6]m"
COPY = Frame("memcpy", "libc.so.6")


def usual():
    segment = Segment()
    segment.add("main run parse scan", 400).add("main check scan", 100)
    segment.add(["main", "run", "parse", COPY], 200, cpu=1)
    segment.add("start worker crunch", 150, tid=11, comm="helper", process="app")
    segment.add(["start", "worker", COPY], 50, tid=11, comm="helper", process="app")
    return segment.add(["main", "run", kernel("do_read")], 100, mode=SYSTEM)


@pytest.fixture
def browse(perch, terminal):  # noqa: F811
    def start(segment=None, *flags, before=""):
        save(perch, segment or usual())
        terminal.start("report", *flags, before=before)
        terminal.wait(r"\? keys")
        return terminal

    return start


def test_the_table_has_the_figures_of_the_text_report(perch, browse):
    screen = browse().wait("1,000 samples of cpu-clock", "1 of 10")
    text = perch.run("report").stdout
    rows = [line.split() for line in text.split("\n") if "±" in line]
    assert rows[0] == ["50.0%", "±3.1", "500", "ms", "50.0%", "±3.1", "0%", "scan", "app"]
    assert [line.replace("▸", "").split() for line in screen.split("\n") if "±" in line] == rows


def test_callers_unfold_from_fork_to_fork(browse):
    browser = browse()
    browser.press("Enter")
    browser.wait(r"▾ scan.*\n 40\.0% ±3\.1 .*├▸ parse.*\n 10\.0% .*└▸ check")
    browser.press("Down", "Right")
    browser.wait(r"├▾ parse.*\n 40\.0%.*│  ← run.*\n 40\.0%.*│  ← main.*\n.*└▸ check")
    browser.press("Down", "Down", "Left")
    browser.wait_for_cursor("parse")
    browser.press("C")
    browser.wait("▸ scan", without="├")
    browser.wait_for_cursor("scan")
    browser.press("E")
    browser.wait(r"└▾ check.*\n.*← main", r"▾ crunch.*\n.*← worker.*\n.*← start")


def test_callees_and_the_tree_from_the_top(browse):
    browser = browse()
    browser.press("c", "/")
    browser.type("parse")
    browser.press("Enter")
    browser.wait(r"▾ parse.*\n 40\.0%.*├· scan.*\n 20\.0%.*└· memcpy +libc", "callees")
    browser.press("g")
    browser.wait(r"60\.0% .*▾ parse", without="main")
    browser.escape("[▸▾] main", "[▸▾] start")
    browser.press("E")
    browser.wait(r"80\.0% .*▾ main.*\n 70\.0%.*├▾ run", "do_read")


@pytest.mark.parametrize(
    "flags, shown",
    [
        (["-g"], r"80\.0% .*▾ main.*\n 70\.0%.*├▾ run"),
        (["--callers", "memcpy"], r"25\.0% .*▾ memcpy.*\n 20\.0%.*├▾ parse"),
        (["--children"], r"total.*\n 80\.0% .* main"),
        (["--sort", "comm"], r"80\.0% .* app\n 20\.0% .* helper"),
        (["--comms", "helper", "--percentage", "relative"], r"75\.0% .* crunch"),
    ],
)
def test_options_choose_the_first_view(browse, flags, shown):
    browse(None, *flags).wait(shown)


def test_search_narrows_while_it_is_typed(browse):
    browser = browse()
    browser.press("/", "r", "u")
    browser.wait("crunch", "▸ run", "Search: ru", without="scan")
    browser.press("BSpace", "BSpace")
    browser.type("^(run|main)$")
    browser.wait("of 2$", "▸ run", "▸ main", without="crunch")
    browser.press("/")
    browser.type("((")
    browser.wait("Nothing matches")
    browser.press("a", "t", "d", "Enter", "Left")
    browser.wait("of 10$", "scan")


def test_sort_and_order_change(browse):
    browser = browse()
    browser.press("o")
    browser.wait(r"total.*\n 80\.0% .* main")
    browser.press("o", "s", "Down", "Enter")
    browser.wait(r"65\.0% .* app\n 25\.0% .* libc.so.6\n 10\.0% .* \[kernel\]")
    browser.press("Enter")
    browser.wait(r"▾ app\n 50\.0% .*├▸ scan\n 15\.0% .*└▸ crunch")
    browser.press("s", "End", "Enter")
    browser.type("cpu")
    browser.wait(r"80\.0% .* 0\n 20\.0% .* 1$")
    browser.press("s", "End", "Enter")
    browser.type("colour")
    browser.wait("unknown key 'colour'")


def test_rows_of_one_thread_unfold_into_its_own_callers(browse):
    browser = browse(None, "--sort", "comm,symbol")
    browser.press("End", "/")
    browser.type("memcpy")
    browser.press("Down", "Enter")
    browser.wait(r"▾ helper +memcpy\n +5\.0% .*← worker\n.*← start", without="parse")


def test_zoom_to_a_thread_and_a_module_and_back(browse):
    browser = browse()
    browser.press("Down", "t")
    browser.wait(r"20\.0%  app \(10\)\n +5\.0%  helper \(11\)")
    browser.press("Down", "Enter")
    browser.wait(r"> thread helper \(11\)", r"15\.0% .* crunch", "20.0% of the", without="scan")
    browser.wait_for_cursor("memcpy")
    browser.press("F")
    browser.wait(r"75\.0% ±6\.4 .* crunch")
    browser.press("F", "d")
    browser.wait("helper .* > module libc.so.6", r" 5\.0% .* memcpy", without="crunch")
    browser.escape("crunch", without="module libc")
    browser.press("t")
    browser.wait("scan", without="> thread")
    browser.press("k")
    browser.wait("do_read", "of 1$")
    browser.press("K")
    browser.wait(r"80\.0% .* main", without="do_read")


def test_events_stay_apart(browse):
    segment = usual()
    segment.event("never", unit=COUNT, period=1, frequency=0)
    faults = segment.event("page-faults", unit=COUNT, period=1, frequency=0)
    browser = browse(segment.add("main touch", 7, event=faults, exact=True))
    browser.wait("event 1 of 3", without="touch")
    browser.press("Tab")
    browser.wait("7 samples of page-faults", r"100\.0% +7 .* touch", without="scan")
    browser.press("BTab")
    browser.wait("scan", without="touch")


def test_waits_can_be_set_apart(browse):
    browser = browse(Segment(flags=WALL).add("main work", 250).wait("main nap", 750 * MS))
    browser.press("w")
    browser.wait("> running", r"25\.0% .* work", without="nap")
    browser.press("w")
    browser.wait("> waiting", r"75\.0% .* nap", without="work")


def test_waits_are_ranked_by_their_paths(browse):
    segment = Segment(flags=WALL).add("main work", 150)
    for number in range(50):
        segment.wait(f"main step{number} lock", (50 - number) * MS)
    browser = browse(segment.wait("pool next_job lock", 75 * MS, tid=11, comm="idler"))
    browser.wait("W waits")
    browser.press("W")
    browser.wait(r"5\.0% +75\.0 ms +idler +lock ← next_job ← pool\n.* lock ← step0 ← main")
    browser.wait("↓ more")
    browser.press("End")
    browser.wait_for_cursor("1.00 ms +app +lock ← step49 ← main")
    browser.press("q", "w", "W")
    browser.wait("> running", "no waits are in view")


def test_limit_help_menu_and_details(browse):
    browser = browse(usual().tally(LOST, 10).property("note", "a caveat"))
    browser.wait("10 lost", "Note: a caveat")
    browser.press("L")
    browser.type("20")
    browser.wait("1 of 2$")
    browser.press("i")
    browser.wait(r"self +50\.00%, from 46\.91 to 53\.09", "sampler +perf")
    browser.press("q", "?")
    browser.wait("zoom to a thread", without="pause")
    browser.press("q", "m", "Down", "Enter")
    browser.wait("├▾ parse|← parse")


def test_annotate_opens_at_the_hottest_line(perch, terminal):  # noqa: F811
    perch.record(perch.compile("shares.c", "-g"), "0.3")
    terminal.start("report")
    terminal.wait_for_cursor("sixty")
    terminal.press("a")
    terminal.wait("sixty in shares", r"BURN\(seconds \* 0\.6\)", r"shares\.c:\d+")
    hottest = terminal.cursor_line()
    shares = re.findall(r"^ *([\d.]+)% ±.* [0-9a-f]+: ", terminal.screen(), re.M)
    assert hottest.split()[0] == f"{max(map(float, shares)):.1f}%"
    terminal.press("Home")
    terminal.wait_for_cursor("bytes at 0x")
    terminal.press("H")
    terminal.wait_for_cursor(re.escape(re.search("[0-9a-f]+:", hottest)[0]))
    terminal.press("s")
    terminal.wait("[0-9a-f]+: ", without="BURN")
    terminal.press("s")
    terminal.wait_for_cursor("BURN")
    terminal.escape("thirty", r"\? keys  Enter")


@pytest.mark.parametrize("caller", ["left", "right"])
def test_a_call_opens_its_own_function_and_not_a_namesake(perch, terminal, caller):  # noqa: F811
    for name in ("left", "right"):
        (perch.folder / f"{name}.c").write_text(
            "static void step(void) { for (volatile int i = 0; i < 20000000; i++) {} }\n"
            f"void {name}(void) {{ step(); }}\n"
        )
    main = perch.folder / "main.c"
    main.write_text("void left(void), right(void);\nint main(void) { left(); right(); }\n")
    perch.record(perch.compile(main, "left.c", "right.c", "-g", "-O0"))
    terminal.start("report", "--callees", caller)
    terminal.wait_for_cursor(caller)
    terminal.press("a")
    terminal.wait_for_cursor("<step>")
    terminal.press("Enter")
    terminal.wait(rf"step \({caller}\.c\) in main")


def test_annotate_finds_moved_sources(perch, terminal):  # noqa: F811
    program = perch.compile("shares.c", "-g", f"-ffile-prefix-map={PROGRAMS}=/moved")
    perch.record(program, "0.1")
    terminal.start("report", "--source-dir", PROGRAMS)
    terminal.wait_for_cursor("sixty")
    terminal.press("a")
    terminal.wait(r"BURN\(seconds \* 0\.6\)")


def test_annotate_says_why_it_cannot(browse):
    browser = browse()
    browser.press("a")
    browser.wait("/opt/app", "▸ scan")


def test_names_stay_text_and_columns_stay_straight(browse):
    segment = Segment().property("command", "evil \x1b]0;title\x07")
    names = [b"esc\x1b[2J\x1b[31m", b"line\nbreak\xff", "漢字の関数", "rtl\u202eabc", "x" * 5000, "%s%n"]
    for name in names:
        segment.add([Frame(name)], 100, comm=b"\x1b[7mthread")
    browser = browse(segment)
    screen = browser.wait("1 of 6")
    for shown in (r"esc\x1b[2J\x1b[31m", r"line\x0abreak\xff", "漢字の関数", "x…x", "%s%n", r"\x1b]0;"):
        assert shown in screen
    assert "\u202e" not in screen
    rows = [re.sub("[漢字の関数]", "..", line) for line in screen.split("\n") if "▸" in line]
    assert len(rows) == 6 and len({row.rindex("app") for row in rows}) == 1
    browser.press("t")
    browser.wait(re.escape(r"thread \x1b[7mthread"))


def test_colour_and_its_absence(browse):
    browser = browse()
    assert re.search(COLOUR, browser.wait("do_read") and browser.screen("-e"))
    browser.press("q")
    assert browser.status() == 0
    browse(before="NO_COLOR=1").wait_for_cursor("scan")
    assert not re.search(COLOUR, browser.screen("-e"))


def test_the_c_locale_gets_ascii_and_no_locale_gets_unicode(browse):
    browser = browse(before="LC_ALL=C")
    browser.press("Enter")
    assert browser.wait(r"\|\+ parse").isascii()
    browser.press("q")
    assert browser.status() == 0
    browse(before="env -u LANG").wait("±3.1 .*▸ scan")


def test_resizes_down_to_nothing_and_back(browse):
    browser = browse()
    browser.press("e")
    browser.resize(40, 8)
    browser.wait(r"50\.0% ±3\.1 +▾ scan", without="500 ms")
    for size in (1, 1), (2, 2), (200, 2), (3, 50), (12, 4):
        browser.resize(*size)
        browser.press("Down", "?", "Down", "q", "s", "q", "i", "q", "/", "a", "Enter", "Left")
    browser.resize(150, 40)
    browser.press("Home")
    screen = browser.wait("500 ms", r"\? keys.{100,} of \d+$")
    assert "? keys" in screen.split("\n")[39]


@pytest.mark.parametrize("way", ["q", "C-c", "C-\\", signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("inside", ["", "s"])
def test_the_terminal_is_restored(browse, way, inside):
    browser = browse()
    assert browser.modes() != browser.first_modes
    if inside:
        browser.press(inside)
        browser.wait("A row for each")
    if isinstance(way, str):
        browser.press(*([way] * (2 if inside and way == "q" else 1)))
    else:
        os.kill(browser.jobs()[0], way)
    assert browser.status() == 0


def test_suspend_and_resume(browse):
    browser = browse()
    browser.press("C-z")
    browser.wait("Stopped")
    browser.wait_until_restored()
    browser.resize(70, 20)
    browser.type("fg")
    browser.wait(r"\? keys.* 1 of 10$")
    browser.press("Down")
    browser.wait_for_cursor("memcpy")
    browser.press("C-z")
    browser.wait_until_restored()
    browser.type("kill %1")
    wait_until(lambda: not browser.jobs(), "it has ended")
    assert browser.modes() == browser.first_modes


def test_it_ends_with_its_terminal(perch, browse):
    browser = browse(before="trap '' HUP;")
    pid = browser.jobs()[0]
    browser.tmux("new-window", "sh", ";", "kill-window", "-t", ":0")
    status = f"/proc/{pid}/cwd"
    wait_until(lambda: not os.path.exists(status), "it has ended")


@pytest.mark.parametrize(
    "before, flags", [("", ["--stdio"]), ("TERM=dumb", []), ("TERM=unheard-of", []), ("true |", [])]
)
def test_text_is_printed_where_no_browser_can_be(perch, terminal, before, flags):  # noqa: F811
    save(perch, usual())
    terminal.start("report", *flags, before=f"export PAGER=cat; {before}")
    screen = terminal.wait(r"50\.0% .* scan", without="▸")
    assert ("ncurses-term" in screen) == ("unheard" in before)
    assert terminal.status() == 0


def test_deep_recursion_takes_a_few_lines(browse):
    browser = browse(Segment().add(["main", *["even", "odd"] * 5000, "leaf"], 500))
    browser.press("Enter")
    browser.wait(r"← even.*\n.*… 9,997 frames of recursion\n.*← even.*\n.*← main")


def test_a_fork_at_every_level_stays_on_the_screen(browse):
    segment, stack = Segment(), 0
    for level in range(300):
        stack = segment.stack([f"level{level}"], stack)
        segment.add(segment.stack([f"side{level}"], stack))
    browser = browse(segment.add(stack, 5000), "-g")
    browser.press(*["PageDown"] * 7)
    browser.wait(r"\[\+18\d\] [│ ]*├▾ level190 ")


def test_small_branches_wait_in_one_line(browse):
    segment = Segment().add("big leaf", 900)
    for n in range(20):
        segment.add(f"small{n} leaf", 5)
    browser = browse(segment)
    browser.press("Enter")
    browser.wait(r" 9\.0% .*└▸ … 18 smaller ones")
    browser.press(*["Down"] * 4, "Enter")
    browser.wait("└· small19", without="smaller")
    browser.wait_for_cursor("├· small2 ")


def test_a_hundred_thousand_rows(perch, terminal):  # noqa: F811
    lines = (f"main;part{n % 100};f{n} {1 + (n < 3)}\n" for n in range(100_000))
    (perch.folder / "wide.folded").write_text("".join(lines))
    terminal.start("report", "wide.folded")
    terminal.wait("1 of 100,101")
    terminal.press("End")
    terminal.wait("100,101 of 100,101")
    terminal.press("/")
    terminal.type("f54321")
    terminal.press("Enter")
    terminal.wait(r"▾ f54321.*\n.*← part21.*\n.*← main")
    terminal.escape("of 100,103")
    terminal.wait_for_cursor("f54321")
