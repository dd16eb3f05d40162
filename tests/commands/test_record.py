"""What `record` does to its command, and what it says when it cannot go on."""

import os
import struct
import zlib

import pytest
from support.harness import NOBODY


@pytest.fixture(scope="module")
def shares(module_perch):
    return module_perch.compile("shares.c")


@pytest.fixture
def earlier(perch, shares):
    """A recording that must survive whatever the test does."""
    path = perch.record(shares, 0.02).path
    contents = path.read_bytes()
    yield contents
    assert contents in [kept.read_bytes() for kept in perch.folder.glob("perch.data*")]
    assert not list(perch.folder.glob("*.new"))


def assert_one_line(result, *words):
    assert result.stderr.count("\n") == 1, result.stderr
    for word in words:
        assert word in result.stderr


def test_the_command_keeps_its_streams_limits_signals_and_environment(perch):
    script = (
        "cat; ulimit -n; ls /proc/self/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status; echo e >&2"
    )
    script += "; env | sort | grep -vE '^(NODE_OPTIONS|PYTHON|PERCH_|JITDUMPDIR)'"
    limit = ("prlimit", "--nofile=300:")
    options = {"stdin": -1, "stdout": -1, "stderr": -1}
    alone = perch.spawn(*limit, "sh", "-c", script, **options).communicate("in\n")
    recorded = perch.run(
        "record", "-q", "--sampler", "perf", "sh", "-c", script, under=limit, input="in\n"
    )
    assert (recorded.stdout, recorded.stderr) == alone


def test_the_summary_goes_to_standard_error(perch, shares):
    result = perch.record(shares, 0.2).result
    assert result.stdout == ""
    assert "sixty" in result.stderr and "perch report" in result.stderr


def test_a_recording_is_private_and_the_last_one_is_kept(perch, shares, earlier):
    path = perch.record(shares, 0.02).path
    assert path.stat().st_mode & 0o077 == 0
    assert (perch.folder / "perch.data.old").read_bytes() == earlier


def test_a_recording_stands_alone(perch):
    program = perch.compile("shares.c", "-g")
    recording = perch.record(program, 0.2)
    program.unlink()
    assert recording.stacks().share("main", "work", "sixty") > 40
    assert "shares.c:" in recording.report("--sort", "srcline")["rows"][0]["srcline"]


def test_the_rate_is_as_asked(perch, shares):
    assert perch.record(shares, 0.5, flags=("-F", 200)).info()["samples"] == pytest.approx(
        100, abs=20
    )


def test_a_rate_above_the_kernels_limit_is_lowered_with_a_note(perch, shares):
    recording = perch.record(shares, 0.02, flags=("-F", 5000000))
    assert "perf_event_max_sample_rate" in recording.result.stderr
    assert recording.info()["event_details"][0]["frequency"] < 5000000


def test_duration_ends_the_recording_and_not_the_command(perch):
    recording = perch.record("sh", "-c", "sleep 2; exit 3", flags=("--duration", 0.2), status=3)
    assert 0.2 <= recording.info()["duration_seconds"] < 1.8


def test_perfs_needless_flags_are_accepted_and_impossible_ones_refused(perch):
    perch.record("true", flags=("-g", "--call-graph", "dwarf,16384", "-z", "-m", "1M"))
    assert_one_line(perch.run("record", "-b", "true", status=2), "-b", "branch")


def test_a_recording_can_go_to_a_pipe(perch, shares):
    with open(perch.folder / "piped.data", "wb") as file:
        perch.run("record", "-o", "-", shares, 0.1, stdout=file)
    assert perch.open("piped.data").info()["complete"]


def test_a_missing_command(perch, earlier):
    assert_one_line(
        perch.run("record", "no-such-program", status=127), "no-such-program", "not found"
    )
    assert_one_line(perch.run("record", "/etc/passwd", status=126), "Permission denied")
    assert_one_line(perch.run("record", status=2), "command")
    assert (perch.folder / "perch.data").read_bytes() == earlier


def test_a_misspelt_flag(perch, earlier):
    assert_one_line(
        perch.run("record", "--durration", "1", "true", status=2), "--durration", "--duration"
    )
    assert_one_line(perch.run("record", "--dur", "1", "true", status=2), "--dur;")
    assert_one_line(perch.run("record", "-F", "fast", "true", status=2), "-F", "fast")
    assert_one_line(perch.run("recrod", status=2), "record")


def test_an_unwritable_output_stops_before_the_command_runs(ordinary_perch):
    for path, cause in [
        ("/no/such/folder/x", "No such file"),
        ("/etc/x", "Permission denied"),
        (".", "directory"),
        ("/dev/full", "No space"),
    ]:
        assert_one_line(
            ordinary_perch.run("record", "-o", path, "touch", "ran", status=125), path, cause
        )
    assert not (ordinary_perch.folder / "ran").exists()


def on_small_disk(perch, script):
    """Runs a script in a folder of 64 KB, with perch as $0, and copies what it leaves there."""
    (perch.folder / "disk").mkdir()
    script = f"mount -t tmpfs -o size=64k none disk; cd disk; cp ../perch.data .; {script}"
    script += "; status=$?; cp perch.data* ..; exit $status"
    return perch.run(under=("unshare", "--mount", "sh", "-c", script), status=125)


def test_a_full_disk_keeps_the_earlier_recording_in_place(root_perch, earlier):
    result = on_small_disk(root_perch, 'cat /dev/zero > filler 2>/dev/null; "$0" record true')
    assert_one_line(result, "perch.data", "No space left")
    assert (root_perch.folder / "perch.data").read_bytes() == earlier


def test_a_disk_that_fills_leaves_what_was_written_and_the_command_alone(
    root_perch, shares, earlier
):
    fill = "cat /dev/zero > filler 2>/dev/null"
    command = f"{shares} 0.3; sleep 1; {fill}; {shares} 1; echo finished"
    result = on_small_disk(root_perch, f'"$0" record -q -F 5000 sh -c "{command}"')
    assert_one_line(result, "perch.data", "No space left")
    assert result.stdout == "finished\n"
    recording = root_perch.open()
    assert not recording.info()["complete"]
    assert recording.stacks().through("main", "sixty").total > 500


def test_a_file_that_is_no_recording(perch):
    (perch.folder / "junk").write_bytes(bytes(range(256)) * 4)
    (perch.folder / "empty").touch()
    os.mkdir(perch.folder / "hollow")
    assert_one_line(perch.run("report", "-i", "junk", status=1), "junk", "not a")
    assert_one_line(perch.run("report", "-i", "empty", status=1), "empty")
    assert_one_line(perch.run("report", "-i", "hollow", status=1), "hollow")
    assert_one_line(perch.run("report", status=1), "perch.data")


def test_a_newer_format(perch, earlier):
    header = earlier[:8] + struct.pack("<I", 2)
    (perch.folder / "new.data").write_bytes(
        header + struct.pack("<I", zlib.crc32(header)) + earlier[16:]
    )
    assert_one_line(perch.run("info", "-i", "new.data", status=1), "version 2", "upgrade")


def test_a_signal_that_the_command_sends_to_its_group_does_not_end_perch(perch):
    script = "trap 'echo caught' USR1; kill -USR1 0; sleep 0.2"
    recording = perch.record("sh", "-c", script, start_new_session=True)
    assert recording.result.stdout == "caught\n" and recording.info()["complete"]


def test_notes_do_not_end_up_in_the_recording_when_standard_error_is_closed(perch, shares):
    assert perch.record(shares, 0.02, under=("sh", "-c", 'exec "$0" "$@" <&- 2>&-')).info()[
        "complete"
    ]


def test_a_command_that_gains_privileges_is_named_as_out_of_reach(root_perch, ordinary_perch):
    program = root_perch.compile("shares.c")
    program.chmod(0o2755)
    assert "set-gid" in ordinary_perch.record(program, 0.01).result.stderr


def test_under_sudo_a_recording_in_the_users_folder_is_the_users(root_perch, ordinary_perch):
    sudo = {"SUDO_UID": str(NOBODY)}
    theirs = root_perch.record("true", output=ordinary_perch.folder / "perch.data", env=sudo)
    assert theirs.path.stat().st_mode & 0o777 == 0o600
    ordinary_perch.run("report")
    ordinary_perch.record("true")
    assert root_perch.record("true", env=sudo).path.stat().st_uid == 0
    assert root_perch.record("true", output=theirs.path).path.stat().st_uid == 0
