"""The flame graph page, used in Chromium as a reader would, and the picture."""

import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By
from support.browser import chromium, open_page
from support.harness import PROGRAMS
from support.synthetic import JIT, MS, RUNNABLE, SYSTEM, WALL, Frame, Segment, kernel, save

ROW_HEIGHT = 18
SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = [
    "</script><script>document.title='broken'</script>", "<img src=x onerror=alert(1)>",
    "<!--<script>", "a&amp;b\"'", "]]>", "esc\x1b[31m", b"bad\xff",
]


class Page:
    def __init__(self, driver, path):
        self.driver = driver
        open_page(driver, path.as_uri())

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.find(selector).text

    def cells(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".map((row) => [...row.cells].map((cell) => cell.textContent))", selector)

    def button(self, label):
        self.driver.find_element(By.XPATH, f"//button[.//text()='{label}']").click()

    def keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def mouse_at(self, selector, fraction, y, actions=None):
        box = self.find(selector).rect
        actions = actions or ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(box["x"] + fraction * box["width"], box["y"] + y)
        return actions

    def point(self, fraction, row):
        """Puts the mouse on the graph, and gives what the page says is there."""
        self.mouse_at("#frames", fraction, (row + 0.5) * ROW_HEIGHT).perform()
        return self.text("#tooltip").split("\n")

    def click(self, fraction, row):
        actions = self.mouse_at("#frames", fraction, (row + 0.5) * ROW_HEIGHT)
        actions.pointer_action.click()
        actions.perform()

    def drag(self, start, end):
        actions = self.mouse_at("#lanes", start, 8)
        actions.pointer_action.pointer_down()
        self.mouse_at("#lanes", end, 8, actions).pointer_action.pointer_up()
        actions.perform()

    def colour(self, fraction, row):
        return self.driver.execute_script(
            "const canvas = document.getElementById('frames');"
            "const pixel = canvas.getContext('2d')"
            ".getImageData(arguments[0] * canvas.width, arguments[1], 1, 1).data;"
            "return [...pixel.slice(0, 3)]", fraction, row * ROW_HEIGHT + 2)

    def kind(self, fraction, row):
        """The entry of the legend whose colour is nearest to the frame's."""
        legend = self.driver.execute_script(
            "return [...document.querySelectorAll('#legend li')]"
            ".map((item) => [item.textContent, item.firstChild.style.background])")
        drawn = self.colour(fraction, row)
        return min(legend, key=lambda entry: sum(
            (int(a) - b) ** 2 for a, b in zip(re.findall(r"\d+", entry[1]), drawn)))[0]

    def shares(self):
        """For each function, its self share and interval, then its total's."""
        rows = self.driver.execute_script(
            "return [...document.querySelectorAll('#rows tr')].map((row) => [row.querySelector"
            "('.wide').firstChild.textContent, ...[0, 2].flatMap((i) => "
            "[row.cells[i].style.getPropertyValue('--share'), row.cells[i].title])])")
        return {
            name: [float(n) for n in re.findall(r"([\d.e-]+)%(?! interval)", " ".join(texts))]
            for name, *texts in rows
        }

    def assert_agrees_with(self, recording):
        """With the options that the page gives for its filters."""
        options = self.text("#filter code").split() if self.find("#filter").is_displayed() else []
        rows = recording.report(*options)["rows"]
        shown = self.shares()
        assert len(self.cells("#rows tr")) == min(len(rows), 60) > 0
        assert rows[0]["symbol"] in shown
        for row in rows:
            if row["symbol"] in shown and sum(r["symbol"] == row["symbol"] for r in rows) == 1:
                expected = [row[f"{part}_{what}"] for part in ("self", "total")
                            for what in ("percent", "low", "high")]
                assert shown[row["symbol"]] == pytest.approx(expected, abs=0.02), row["symbol"]


@pytest.fixture(scope="module")
def driver():
    with chromium() as started:
        yield started


@pytest.fixture
def show(driver, perch):
    def opened(*arguments, command="flame"):
        perch.run(command, *arguments, "-o" if command == "flame" else "--html", "page.html")
        return Page(driver, perch.folder / "page.html")

    yield opened
    assert [line for line in driver.get_log("browser") if line["level"] == "SEVERE"] == []


@pytest.fixture
def phases(perch):
    """One second: parse 50%, draw 30%, a script 10% and a system call 10%, one after the other."""
    segment = Segment().add("main parse lex", 400).add("main parse parse lex", 100)
    segment.add(["main", Frame("draw", inlined=(Frame("blend"),))], 200, tid=11, comm="painter")
    segment.add("main draw lex", 100, tid=11, comm="painter")
    segment.add(["main", Frame("script", "[jit]", kind=JIT)], 100)
    return save(perch, segment.add(["main", kernel("vfs_read")], 100, mode=SYSTEM))


def test_a_real_program_agrees_with_report_and_shows_its_source(perch, show):
    source = shutil.copy(PROGRAMS / "shares.c", perch.folder)
    recording = perch.record(perch.compile(source, "-g"), 0.6)
    page = show()
    assert page.text("#title") == "shares 0.6"
    page.assert_agrees_with(recording)
    page.drag(0.3, 0.8)
    page.assert_agrees_with(recording)

    page.button("Reset")
    page.find("#search").send_keys("^work$")
    lines = {line[3]: line for line in page.cells("#details .lines tr")}
    share = float(lines["sixty(seconds);"][1].split("%")[0])
    assert share == pytest.approx(recording.rows()["sixty"]["total_percent"], abs=0.06)
    assert lines["sixty(seconds);"][2] == "19"

    assert "sixty(seconds)" not in perch.run("flame", "--no-source", "-o", "-").stdout
    with open(source, "r+") as file:
        file.write("/* Edited since, so its lines may be others. */\n" * 30)
    os.utime(source, (2**32, 2**32))
    assert "Edited since" not in perch.run("flame", "-o", "-").stdout


def test_a_click_zooms_and_back_undoes_it(phases, show):
    page = show()
    page.assert_agrees_with(phases)
    assert page.point(0.6, 2)[:3] == ["draw", "app", "total 30.0% ±2.9 (300 ms, 300 samples)"]
    page.click(0.6, 2)
    assert [page.point(x, 3)[0] for x in (0.02, 0.65, 0.68, 0.98)] == ["blend"] * 2 + ["lex"] * 2
    assert page.text("#details h2") == "draw app"
    assert [(total.split("±")[0], name) for total, name in page.cells("#details tr")] == [
        ("total", "called by"), ("30.0%", "main"),
        ("total", "calls"), ("20.0%", "blend"), ("10.0%", "lex")]
    open_page(page.driver, page.driver.current_url)
    assert page.point(0.02, 2)[0] == "draw"
    page.button("Reset")
    assert page.point(0.02, 2)[0] == "parse"
    page.driver.back()
    assert page.point(0.03, 2)[0] == "draw"


def test_colours_follow_the_legend_in_both_themes(phases, show):
    page = show()
    places = [(0.3, 2), (0.6, 3), (0.85, 2), (0.95, 2)]
    seen = []
    for _ in range(2):
        kinds = [page.kind(*place) for place in places]
        assert kinds[:2] == ["native", "inlined"] and sorted(kinds[2:]) == ["JIT", "kernel"]
        seen.append(page.colour(0.3, 2))
        page.keys("t")
    assert sum(seen[0]) > sum(seen[1]) + 100


def test_search_counts_a_sample_once(phases, show):
    page = show()
    plain = page.colour(0.3, 2)
    page.keys("/", "parse|lex")
    kept = phases.stacks("--focus", "parse|lex").total
    assert page.text("#matched") == f"60.0% ±3.1 (600 ms, {kept} samples) in 2 functions"
    assert set(page.shares()) == {"parse", "lex"}
    assert page.colour(0.3, 2) != plain
    page.keys("(")
    assert page.text("#matched") == "No match"
    page.keys(Keys.ESCAPE)
    assert page.colour(0.3, 2) == plain


def test_a_range_and_a_thread_filter_everything(phases, show):
    page = show()
    page.drag(0.45, 0.75)
    page.assert_agrees_with(phases)
    assert page.point(0.1, 2)[0] == "draw"
    assert "vfs_read" not in page.shares()
    page.button("painter")
    assert "--tid 11" in page.text("#filter")
    page.assert_agrees_with(phases)
    assert set(page.shares()) == {"main", "draw", "blend", "lex"}
    page.drag(0.1, 0.2)
    assert page.shares() == {} and page.point(0.5, 0)[0] == "no samples"


def test_inverted_begins_at_the_leaves(phases, show):
    page = show()
    page.button("Inverted")
    assert page.point(0.3, 1)[::2] == ["lex", "total 60.0% ±3.1 (600 ms, 600 samples)"]
    assert [page.point(x, 2)[0] for x in (0.45, 0.55)] == ["parse", "draw"]
    assert show("--inverted").point(0.3, 1)[0] == "lex"


def test_keys_reach_frames_ranges_and_rows(phases, show):
    page = show()
    page.keys(*[Keys.DOWN] * 3, Keys.RIGHT)
    assert page.text("#status b") == "draw"
    page.keys(Keys.ENTER)
    assert page.point(0.02, 2)[0] == "draw"
    page.keys(Keys.BACKSPACE)
    assert page.point(0.03, 2)[0] == "parse"
    page.find("#lanes").send_keys(Keys.RIGHT, Keys.RIGHT)
    assert page.text("#filter").startswith("From 0.0505 s to 0.1515 s: 101 samples")
    page.keys(Keys.ESCAPE, Keys.ESCAPE)
    page.find("#rows tr").send_keys(Keys.DOWN)
    assert page.text("#details h2") == "blend app"


def test_the_table_is_compact_and_sorts(phases, show):
    page = show()
    assert page.find("#rows tr").rect["height"] < 25
    assert page.find("#functions").value_of_css_property("overflow-y") == "auto"
    page.button("total")
    assert list(page.shares())[:3] == ["main", "lex", "parse"]
    assert phases.rows()["main"]["sys_percent"] == 10
    assert " 10% main" in " ".join(page.find("#rows tr").text.split())
    page.button("function")
    assert list(page.shares()) == sorted(page.shares())
    page.button("function")
    assert list(page.shares()) == sorted(page.shares(), reverse=True)


def test_waits_are_cut_to_the_range(perch, show):
    segment = Segment("wall-clock", flags=WALL).add("main compute", 300)
    segment.wait("main sleep", 500 * MS).wait("main preempted", 200 * MS, state=RUNNABLE)
    recording = save(perch, segment)
    page = show()
    assert [page.kind(x, 2) for x in (0.4, 0.7, 0.9)] == ["waiting", "native", "runnable"]
    page.drag(0.2, 0.6)
    page.assert_agrees_with(recording)
    assert page.shares()["sleep"][0] == pytest.approx(75, abs=1)
    page.button("Waiting")
    assert set(page.shares()) == {"main", "sleep"}


def test_uneven_weights_and_the_commands_own_filters(perch, show):
    segment = Segment("cycles", unit=0, period=0)
    for index in range(300):
        segment.add(f"main f{index % 3}", weight=1 + index**2 * (index % 3), time=index // 50 * MS)
    recording = save(perch, segment)
    show().assert_agrees_with(recording)
    row = recording.rows("--focus", "f1")["f1"]
    assert show("--focus", "f1").shares()["f1"][0] == pytest.approx(row["self_percent"], abs=0.01)


def test_folded_stacks_deep_stacks_and_many_threads(perch, show):
    (perch.folder / "deep.txt").write_text("a;" * 20000 + "b 3\na;c 1\n")
    page = show("deep.txt")
    assert not page.find("#timeline").is_displayed()
    page.assert_agrees_with(perch.open("deep.txt"))
    picture = perch.run("flame", "deep.txt", "--format=svg", "-o-").stdout
    assert ">[recursion]<" in picture and ">b<" in picture and picture.count(">a<") == 101
    (perch.folder / "long.txt").write_text(";".join(f"f{n}" for n in range(20000)) + " 1\n")
    assert "Only the first" in perch.run("flame", "long.txt", "--format=svg", "-o-").stdout
    segment = Segment()
    for tid in range(1, 301):
        segment.add("main", tid=tid)
    save(perch, segment)
    page = show()
    page.button("201 others")
    assert page.text("#filter").startswith("201 samples")
    save(perch, Segment())
    assert show().text("#headline").startswith("No samples")


def test_names_stay_text(perch, show):
    segment = Segment().property("command", "a </title>" + HOSTILE[0])
    for name in HOSTILE:
        segment.add([Frame(name, HOSTILE[1], file=HOSTILE[0], line=1)], comm=name)
    save(perch, segment)
    page = show()
    expected = {*HOSTILE[:5], "esc\\x1b[31m", "bad\\xff"}
    assert set(page.shares()) == expected
    assert page.driver.title == "a </title>" + HOSTILE[0]
    assert page.driver.find_elements(By.TAG_NAME, "img") == []
    picture = ElementTree.fromstring(perch.run("flame", "--format", "svg", "-o", "-").stdout)
    assert {t.text.split(" in <img")[0] for t in picture.iter(f"{SVG}title")} == expected


def test_the_page_refers_to_nothing_outside(phases, perch):
    assert "wrote flame.html" in perch.run("flame").stderr
    page = (perch.folder / "flame.html").read_text()
    assert "default-src 'none'" in page
    assert not re.search(r"https?:|\b(src|href)=|@import|url\(", page)


def boxes(perch, *options):
    perch.run("flame", "-o", "flame.svg", "--width", 1024, *options)
    groups = ElementTree.parse(perch.folder / "flame.svg").iter(f"{SVG}g")
    return [(g[0].text, g[1].get("class")[:-1], float(g[1].get("width")), int(g[1].get("y")))
            for g in groups]


def test_the_picture(phases, perch):
    drawn = {title: rest for title, *rest in boxes(perch)}
    assert drawn["main in app (1.00 s, 100.0%)"][:2] == ["native", 999]
    assert drawn["blend [inlined] in app (200 ms, 20.0%)"][:2] == ["inlined", 199]
    assert drawn["vfs_read in [kernel] (100 ms, 10.0%)"][0] == "kernel"
    assert max(boxes(perch), key=lambda box: box[3])[0].startswith("main")
    assert min(boxes(perch, "--inverted"), key=lambda box: box[3])[:3] == (
        "lex in app (600 ms, 60.0%)", "native", 599)


def test_bad_requests(phases, perch):
    assert ".html or .svg" in perch.run("flame", "-o", "x.png", status=2).stderr
    assert "--width" in perch.run("flame", "--width", "3", status=2).stderr
    assert "is a recording" in perch.run("flame", "-o", "perch.data", status=1).stderr
    with open("/dev/full", "w") as full:
        perch.run("flame", "-o", "-", stdout=full, stderr=subprocess.DEVNULL, status=1)


def test_the_differential_page_colours_only_what_is_beyond_doubt(perch, show):
    sides = {
        "old": {"grew": 1000, "shrank": 1000, "noisy": 500, "same": 300},
        "new": {"grew": 2000, "shrank": 400, "noisy": 530, "same": 300},
    }
    for program, counts in sides.items():
        segment = Segment()
        for name, count in counts.items():
            segment.add([Frame("main", program), Frame(name, program)], count)
        save(perch, segment, name=f"{program}.data")
    page = show("old.data", "new.data", command="diff")
    assert page.text("#headline") == perch.run("diff", "old.data", "new.data").stdout.split("\n")[0]
    places = (0.3, 0.6, 0.8, 0.95)
    assert [page.point(x, 2)[0] for x in places] == list(sides["old"])
    page.point(0.5, 0)
    assert [page.kind(x, 2) for x in places] == ["more", "less", "perhaps more", "same"]
    assert page.point(0.3, 2)[2] == "total 1.00 s → 2.00 s (+1.00 s)"
    assert [(row[0], row[4]) for row in page.cells("#rows tr")[:3]] == [
        ("* +1.00 s", "grew"), ("* −600 ms", "shrank"), ("+30.0 ms", "noisy")]
    page.button("After")
    assert page.point(0.6, 2)[0] == "grew"
    several = show("old.data,old.data", "new.data,new.data,new.data", command="diff")
    assert several.point(0.3, 2)[2] == "total 1.00 s → 2.00 s (+1.00 s)"
