"""The figures of reports, on real runs whose right profile is known."""

import pytest


def record(perch, kind, seconds, *flags):
    return perch.record(perch.compile("figures.c"), kind, seconds, flags=flags)


def test_known_shares_read_within_two_points(perch):
    rows = perch.record(perch.compile("shares.c"), 2).rows("--fold-kernel")
    for name, truth in {"sixty": 60, "thirty": 30, "ten": 10}.items():
        assert rows[name]["total_percent"] == pytest.approx(truth, abs=2)
        assert 0 < rows[name]["self_high"] - rows[name]["self_low"] < 5


def test_a_recursive_function_counts_once_for_each_sample(perch):
    recording = record(perch, "recursion", 0.4)
    rows = recording.rows()
    assert 90 < rows["even"]["total_percent"] <= 100
    assert rows["odd"]["total"] == recording.stacks().through("odd").total


def test_system_time_is_told_from_user_time(root_perch):
    recording = record(root_perch, "system", 0.6)
    rows = recording.rows()
    assert rows["in_kernel"]["sys_percent"] > 90 and rows["in_user"]["sys_percent"] < 20
    hottest = recording.report("--fold-kernel", "--focus", "in_kernel")["rows"][0]
    assert "read" in hottest["symbol"] and not hottest["kernel"]
    assert hottest["self_percent"] == pytest.approx(50, abs=10)


def test_kernel_time_that_may_not_be_sampled_is_stated(ordinary_perch):
    recording = record(ordinary_perch, "system", 0.6, "-e", "cpu-clock:u")
    assert recording.info()["unseen_percent"] == pytest.approx(50, abs=12)
    assert "went unseen, mostly in the kernel" in recording.read("report")
    assert recording.rows()["in_user"]["sys_percent"] is None


def test_one_line_speaks_of_unseen_kernel_time(ordinary_perch):
    recording = record(ordinary_perch, "system", 0.4)
    if not recording.info()["event_details"][0]["user_only"]:
        pytest.skip("needs perf events for user space only, as with perf_event_paranoid at 2")
    (line,) = [line for line in recording.read("report").split("\n") if "the kernel" in line]
    assert "went unseen" in line and "; --sampler signal sees" in line
    assert "Note: sampling user space only" in recording.read("info")


def test_two_events_stay_apart(perch):
    recording = record(perch, "system", 0.3, "-e", "cpu-clock,page-faults/period=1/")
    clock, faults = recording.report(), recording.report("--event", "2")
    assert clock["event"].startswith("cpu-clock") and faults["event"].startswith("page-faults")
    assert clock["other_events"][0]["rows"] == faults["rows"]
    assert "in_user" in recording.stacks("--event", "1").names()
    assert recording.stacks("--event", "2").share("in_user") < 10
