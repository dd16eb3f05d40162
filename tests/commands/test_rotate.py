"""A recording as a series of pieces, and several recordings as one profile."""

import os
import re
import resource
import signal

import pytest
from support.harness import wait_until
from support.served import Attached, Served
from support.synthetic import BOOT, MS, SECOND, START, Segment, save

GETPPID = ("-e", "syscalls:sys_enter_getppid", "-c", 1)
PHASES = {"first_phase", "second_phase", "third_phase"}


@pytest.fixture(scope="module")
def served(module_perch):
    return module_perch.compile("served.c", "-g")


def pieces(perch, pattern="perch.data.*Z"):
    return [perch.open(path) for path in sorted(perch.folder.glob(pattern))]


def test_the_pieces_add_up_to_the_known_number_of_events(root_perch):
    program = root_perch.compile("paced.c")
    whole = root_perch.record(program, 8000, flags=(*GETPPID, "--rotate", 0.05))
    parts = [piece.stacks() for piece in pieces(root_perch)]
    assert sum(part.total > 0 for part in parts) >= 3
    assert sum(part.through("work", "descend").whole().total for part in parts) == 16000
    stacks, info = whole.stacks(), whole.info()
    assert stacks.total == 16000 and info["lost"] == 0 and info["complete"]
    assert {count for _, count in stacks.pairs} == {1}, "each call has a stack of its own"


def test_a_snapshot_closes_a_piece_that_stands_alone(perch, served):
    server = Served(perch.spawn, served, "phases")
    recorder = Attached(perch, "--rotate", 3600, "-p", server.pid)
    for phase in ("first_phase", "second_phase", "third_phase", "first_phase"):
        server.work()
        piece = perch.open(perch.run("ctl", "snapshot", server.pid).stdout.strip())
        assert piece.info()["complete"]
        assert piece.stacks().names() & PHASES == {phase}
        assert piece.stacks().share("main", "phases", phase) > 90
    # The last had all its names from the first.
    assert piece.report("--sort", "srcline")["rows"][0]["srcline"].startswith("served.c:")
    recorder.finish()
    assert len(pieces(perch)) == 5 and not pieces(perch, "*.part")
    assert "unseen" not in pieces(perch)[-1].read("report")


def test_a_wait_is_shared_out_among_the_pieces(perch):
    whole = perch.record("sleep", 0.5, flags=("--wall", "--rotate", 0.1))
    waited = whole.stacks("--weight", "period").total / SECOND
    assert 0.49 < waited < whole.info()["duration_seconds"] + 0.01
    for piece in pieces(perch):
        length = piece.info()["duration_seconds"]
        assert piece.stacks("--weight", "period").total / SECOND < length + 0.01


def test_keep_bounds_the_series_across_runs_and_touches_nothing_else(perch, served):
    others = ["other.20200101T000000.000Z", "web.notes", "web.20200101T000000.000Z.gz"]
    earlier = ["web.20200101T000000.000Z", "web.20200102T000000.000Z.part"]
    for name in others + earlier:
        (perch.folder / name).write_text("")
    server = Served(perch.spawn, served, "phases")
    recorder = Attached(perch, "--rotate", 3600, "--keep", 3, "-o", "web", "-p", server.pid)
    closed = [perch.run("ctl", "snapshot", server.pid).stdout.strip() for _ in range(4)]
    assert [str(piece.path.resolve()) for piece in pieces(perch, "web.*Z")] == closed[1:]
    recorder.finish()
    names = {path.name for path in perch.folder.iterdir()}
    assert names >= set(others) and not names & set(earlier)
    assert len(pieces(perch, "web.*Z")) == 3


def test_descriptors_do_not_add_up(perch, served):
    server = Served(perch.spawn, served, "phases")
    recorder = Attached(perch, "--rotate", 3600, "--keep", 1, "-p", server.pid)
    counts = []
    for _ in range(20):
        perch.run("ctl", "snapshot", server.pid)
        counts.append(len(os.listdir(f"/proc/{recorder.process.pid}/fd")))
    assert min(counts[-5:]) <= max(counts[:5])


def test_a_folder_gets_pieces_named_by_host_and_survives_kill(perch, served):
    server = Served(perch.spawn, served, "phases")
    recorder = Attached(perch, "--rotate", 3600, "-o", "new/", "-p", server.pid)
    server.work()
    name = perch.run("ctl", "snapshot", server.pid).stdout
    assert re.fullmatch(r"/.*/new/[\w.-]+\.\d{8}T\d{6}\.\d{3}Z\n", name)
    server.work()
    folder = perch.open("new")
    wait_until(lambda: "second_phase" in folder.stacks().names(), "the open piece is written")
    recorder.process.kill()
    assert folder.stacks().names() & PHASES == {"first_phase", "second_phase"}
    assert not folder.info()["complete"]


def test_an_earlier_recording_makes_way_for_a_series(perch, served):
    save(perch, Segment().add("stale"))
    perch.record(served, "burst", flags=("--rotate", 0.1))
    assert "stale" not in perch.run("export").stdout
    assert perch.open("perch.data.old").stacks().names() == {"stale"}


def test_a_command_that_cannot_run_leaves_no_piece(perch):
    perch.run("record", "--rotate", 1, "--", "./absent", status=127)
    assert not list(perch.folder.glob("perch.data*"))


def test_a_paused_recorder_makes_no_pieces(perch):
    perch.run("record", "--paused", "--rotate", 0.02, "--", "sleep", 0.3)
    assert len(pieces(perch)) == 1


def test_a_folder_that_goes_away_ends_the_recording_with_the_reason(perch, served):
    server = Served(perch.spawn, served, "phases")
    recorder = Attached(perch, "--rotate", 3600, "-o", "here/", "-p", server.pid)
    server.work()
    (perch.folder / "here").rename(perch.folder / "moved")
    assert "cannot write here/" in perch.run("ctl", "snapshot", server.pid, status=1).stderr
    assert recorder.process.wait(60) == 1
    assert perch.open("moved").info()["complete"]
    assert "first_phase" in perch.open("moved").stacks().names()


def test_a_full_disk_keeps_the_finished_pieces(root_perch):
    script = 'mount -t tmpfs -o size=16k none small && "$@"; echo $?; cp -r small copy'
    (root_perch.folder / "small").mkdir()
    idle = root_perch.spawn("sleep", 600)
    result = root_perch.run("record", "--rotate", 0.05, "-o", "small", "-p", idle.pid,
                            under=("unshare", "--mount", "sh", "-c", script, "sh"))
    assert result.stdout == "1\n" and "No space left" in result.stderr
    assert all(path.stat().st_size for path in root_perch.folder.glob("copy/*"))
    finished = pieces(root_perch, "copy/*Z")
    assert finished and all(piece.info()["complete"] for piece in finished)


@pytest.mark.parametrize("when", ["", "=0.05s", "=100B"])
def test_switch_output_is_as_in_perf(perch, served, when):
    server = Served(perch.spawn, served, "phases")
    recorder = Attached(perch, f"--switch-output{when}", "--switch-max-files", 9, "-p", server.pid)
    if not when:
        recorder.process.send_signal(signal.SIGUSR2)
    wait_until(lambda: pieces(perch), "there is a piece")
    recorder.finish()
    assert when or len(pieces(perch)) == 2


@pytest.mark.parametrize("flags, reason", [
    ("--keep 2", "needs --rotate"),
    ("--rotate 0", "above zero"),
    ("--rotate 0.001", "at least"),
    ("--rotate 1 -o -", "a name or a folder"),
    ("--rotate 1 -o /dev/null", "a name or a folder"),
    ("--switch-output=5", "such as 30s"),
])
def test_bad_usage(perch, flags, reason):
    assert reason in perch.run("record", *flags.split(), "true", status=2).stderr


@pytest.fixture
def fleet(perch):
    """Two hosts with the same pid. The second booted 90 s later, and began to record 2 s later."""
    (perch.folder / "fleet").mkdir()
    first = Segment().property("host", "web1").add("main early", 30)
    second = Segment(start=START - 88 * SECOND, boot=BOOT + 90 * SECOND)
    save(perch, first, name="fleet/web1.20231114T221320.000Z")
    save(perch, second.property("host", "db").add("main late", 10), name="fleet/db.data")
    return perch.open("fleet")


def test_hosts_are_told_apart(fleet):
    assert fleet.read("export", "--by", "host,process").splitlines() == [
        "db;app (10);main;late 10", "web1;app (10);main;early 30"
    ]
    rows = fleet.report("--sort", "host")["rows"]
    assert [(row["host"], row["self"]) for row in rows] == [("web1", 30), ("db", 10)]
    assert len(fleet.report("--sort", "pid")["rows"]) == 2
    info = fleet.info()
    assert info["properties"]["host"] == "db, web1" and info["processes"] == 2


def test_hosts_share_one_clock(fleet):
    assert fleet.stacks("--time", "0,1").names() == {"main", "early"}
    assert fleet.stacks("--time", "2,2.005").pairs == [(("main", "late"), 5)]
    assert "2023-11-14 22:13:20 UTC" in fleet.read("info")


@pytest.mark.parametrize("command", [
    "report -g", "script", "flame -o - --format svg", "export --format speedscope",
])
def test_every_reader_takes_a_folder_by_host(fleet, command):
    text = fleet.read(*command.split(), "--by", "host")
    assert "early" in text and "late" in text and "web1" in text


def save_series(perch, prefix, counts):
    for index, count in enumerate(counts):
        segment = Segment(start=START + index * 100 * MS).add("main work", count)
        save(perch, segment, name=f"{prefix}.20231114T221320.{index:03}Z")


def test_diff_takes_a_series_as_one_run(perch):
    save_series(perch, "before", [100] * 8)
    save_series(perch, "after", [100] * 4)
    assert re.search(r'"before": 800000000,\s*"after": 400000000',
                     perch.run("diff", "before", "after", "--format", "json").stdout)


def test_more_pieces_than_may_be_open_at_first(perch):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 1024))

    save_series(perch, "perch.data", [1] * 400)
    assert perch.run("export", preexec_fn=limit).stdout == "main;work 400\n"


def test_a_piece_that_is_not_there_is_an_error(perch):
    save_series(perch, "a", [1])
    assert "cannot open" in perch.run("report", "-i", "a.20231114T221320.009Z", status=1).stderr
