import json

import pytest
from support import synthetic as s
from support.synthetic import MS, Frame, Segment, save


def run(perch, name, counts, module="app", **event):
    segment = Segment(**event)
    for function, count in counts.items():
        frame = function if isinstance(function, Frame) else Frame(function, module)
        segment.add([Frame("main", module), frame], count)
    save(perch, segment, name=name)
    return name


def diff(perch, *words):
    result = json.loads(perch.run("diff", "--format", "json", *words).stdout)
    return result["total"], {row["symbol"]: row for row in result["rows"]}


def flagged(rows):
    return {name for name, row in rows.items() if row["significant"]}


def test_the_answer_comes_first_and_only_real_changes_are_flagged(perch):
    run(perch, "perch.data.old", {"grows": 200, "same": 1000, "wobbles": 100, "goes": 50})
    run(perch, "perch.data", {"grows": 600, "same": 1010, "wobbles": 115})
    total, rows = diff(perch, "perch.data.old", "perch.data")
    assert (total["before"], total["after"], total["significant"]) == (1350 * MS, 1725 * MS, True)
    assert flagged(rows) == {"grows", "goes"}
    assert rows["grows"]["change_low"] == pytest.approx(345 * MS, rel=0.01)
    assert rows["grows"]["change_high"] == pytest.approx(456 * MS, rel=0.01)
    text = perch.run("diff").stdout
    assert text.startswith("Slower: +27.8% (95% interval +19.0% to +37.3%), from 1.35 s to 1.7")
    assert "cannot show run-to-run spread" in text


def test_shares_ignore_a_change_that_slows_everything(perch):
    sides = run(perch, "a", {"f": 300, "g": 700}), run(perch, "b", {"f": 600, "g": 1400})
    assert flagged(diff(perch, *sides)[1]) == {"f", "g"}
    total, rows = diff(perch, "--shares", *sides)
    assert total["significant"] and not flagged(rows)
    assert (rows["f"]["before"], rows["f"]["after"]) == (30, 30)


def test_several_runs_bring_in_their_spread(perch):
    def side(name, noisy, steady):
        return ",".join(run(perch, f"{name}{i}", {"noisy": count, "steady": steady + i})
                        for i, count in enumerate(noisy))

    before, after = side("a", (1000, 2000, 1500), 200), side("b", (2200, 1200, 2000), 300)
    assert "noisy" in flagged(diff(perch, "a0", "b0")[1])
    total, rows = diff(perch, before, after)
    assert flagged(rows) == {"steady"} and not total["significant"]
    assert rows["noisy"]["before"] == 1500 * MS
    assert perch.run("diff", before, after).stdout.startswith("No clear change")


def test_rows_are_corrected_for_runs_that_were_slow_throughout(perch):
    def side(name, first, speeds):
        work = {"first": first, **{f"f{i}": 100 for i in range(6)}}
        return ",".join(run(perch, f"{name}{i}", {f: int(n * speed) for f, n in work.items()})
                        for i, speed in enumerate(speeds))

    before, after = side("a", 100, (1, 2, 1.5)), side("b", 200, (1.8, 1, 1.1))
    total, rows = diff(perch, before, after)
    assert flagged(rows) == {"first"} and total["before"] == 1050 * MS
    assert rows["first"]["after"] == pytest.approx(2 * rows["first"]["before"])
    assert "differed in speed by up to 100%" in perch.run("diff", before, after).stdout
    assert not flagged(diff(perch, "--as-measured", before, after)[1])
    all_slower = side("a", 100, (1, 1.1, 1.2)), side("b", 100, (3, 3.3, 3.6))
    assert len(flagged(diff(perch, *all_slower)[1])) == 7


def test_recordings_at_different_rates_compare_by_time(perch):
    sides = run(perch, "a", {"f": 1000}), run(perch, "b", {"f": 100}, period=10 * MS)
    total, rows = diff(perch, *sides)
    assert total["change"] == 0 and not flagged(rows) and total["change_high"] > 150 * MS


def test_functions_match_across_rebuilds_and_renamed_programs(perch):
    def counts(program, version, offset):
        library = f"libz.so.1.{version}"
        unnamed = Frame(f"{library}+{offset:#x}", library, flags=s.UNNAMED, build_id=f"0{version}")
        return {Frame("f", program, start=offset): 500, unnamed: 300}

    sides = (run(perch, "a", counts("app-old", 2, 0x100), "app-old"),
             run(perch, "b", counts("app-new", 3, 0x900), "app-new"))
    rows = diff(perch, *sides)[1]
    assert {(name, row["dso"], row["change"]) for name, row in rows.items()} == {
        ("f", "app-new", 0), ("[unnamed]", "libz.so.1.3", 0)}
    assert "app-old is compared with app-new" in perch.run("diff", *sides).stdout


def test_a_dll_in_capitals_is_not_the_program(perch):
    def side(program):
        stack = [Frame("BaseThreadInitThunk", "KERNEL32.DLL"), Frame("f", program)]
        return save(perch, Segment().add(stack, 500).add(stack[:1], 5), name=f"{program}.data").path

    compared = perch.run("diff", side("old.exe"), side("new.exe")).stdout
    assert "old.exe is compared with new.exe" in compared


def test_static_functions_of_one_name_stay_apart(perch):
    first, second = Frame("init", file="/a.c", start=0x100), Frame("init", file="/b.c", start=0x200)
    sides = run(perch, "a", {first: 300}), run(perch, "b", {first: 300, second: 200})
    rows = json.loads(perch.run("diff", "--format", "json", *sides).stdout)["rows"]
    assert [(row["qualifier"], row["change"]) for row in rows] == [("b.c", 200 * MS), ("a.c", 0)]


def test_unseen_time_is_part_of_the_total(perch):
    for name, seconds in (("a", 1), ("b", 2)):
        segment = Segment(flags=s.USER_ONLY).add("f", 1000).tally(s.TOTAL, seconds * s.SECOND)
        save(perch, segment, name=name)
    total, rows = diff(perch, "a", "b")
    assert total["percent"] == 100 and flagged(rows) == {"[unseen]"}


def test_waits_that_differ_a_little_are_not_flagged(perch):
    for name, length in (("a", 1000 * MS), ("b", 1001 * MS)):
        save(perch, Segment(flags=s.WALL).wait("sleep", length), name=name)
    total, rows = diff(perch, "a", "b")
    assert not total["significant"] and not flagged(rows)


@pytest.mark.parametrize("count, limit, status", [
    (2600, "10", 3), (2600, "28%", 0), (2050, "0", 0), (1000, "0", 0)])
def test_fail_above_needs_growth_beyond_doubt(perch, count, limit, status):
    sides = run(perch, "a", {"f": 2000}), run(perch, "b", {"f": count})
    assert "interval" in perch.run("diff", *sides, "--fail-above", limit, status=status).stdout


def test_html_comes_beside_the_text(perch):
    for name in ("a", "b", "c"):
        run(perch, name, {f"only_in_{name}": 100})
    result = perch.run("diff", "a", "b,c", "--html", "diff.html")
    page = (perch.folder / "diff.html").read_text()
    assert result.stdout.splitlines()[0] in page and "only_in_a" in page and "only_in_c" in page
    run(perch, "c", {"f": 10}, period=10 * MS)
    assert "same event and rate" in perch.run("diff", "a", "b,c", "--html", "x", status=1).stderr
    assert sorted(path.name for path in perch.folder.iterdir()) == ["a", "b", "c", "diff.html"]


def test_an_empty_side_is_no_error(perch):
    sides = run(perch, "a", {}), run(perch, "b", {"f": 100})
    total, rows = diff(perch, *sides)
    assert total["significant"] and total["percent"] is None and flagged(rows) == {"f"}
    assert perch.run("diff", "a", "a").stdout.startswith("No clear change")


def test_runs_records_the_commands_in_turn(perch):
    program = perch.compile("shares.c")
    (perch.folder / "tmp").mkdir()
    result = perch.run("diff", "--runs", "4", "--format", "json", "--fail-above", "50",
                       "--before", f"echo a | tee -a order; {program} 0.1",
                       "--after", f"echo b | tee -a order; {program} 0.3",
                       env={"TMPDIR": str(perch.folder / "tmp")}, status=3)
    answer = json.loads(result.stdout)
    assert answer["covers_run_to_run"] and answer["rows"][0]["symbol"] == "sixty"
    assert answer["rows"][0]["significant"]
    assert (perch.folder / "order").read_text() == "a\nb\n" * 4
    assert not list((perch.folder / "tmp").iterdir()) and not (perch.folder / "perch.data").exists()


@pytest.mark.parametrize("words, status, message", [
    (["a"], 2, "give two recordings"),
    (["a", "absent"], 1, "cannot open absent"),
    (["a", "faults"], 1, "faults: it has no event to compare with cpu-clock"),
    (["--html", "out.html", "a", "-"], 2, "so '-' must be a file"),
    (["--html", "out.html", "/dev/null", "a"], 2, "so '/dev/null' must be a file"),
    (["--runs", "2", "--before", "true"], 2, "give both --before and --after"),
    (["--before", "true", "--after", "exit 7"], 1, "--after command ended with status 7"),
])
def test_a_mistake_gets_one_line(perch, words, status, message):
    run(perch, "a", {"f": 1})
    save(perch, Segment("page-faults", unit=s.COUNT).add("f"), name="faults")
    result = perch.run("diff", *words, status=status)
    assert message in result.stderr and result.stderr.count("\n") == 1
