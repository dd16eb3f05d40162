"""perch.exe under Wine: recording with the suspend sampler."""

import re
import signal
import struct
import subprocess
import time

import pytest
from support.harness import ROOT, Perch, Recording, wait_until
from support.names import line_of
from support.pe import MINGW
from support.wine import BUILD

LOAD = "windows/load.c"
HOT_LINE = line_of(LOAD, "/* the hot line */")


@pytest.fixture(scope="module")
def built_load(module_wine):
    return module_wine.compile(LOAD, "-municode")


@pytest.fixture
def load(wine, built_load):
    (wine.folder / "load.exe").write_bytes(built_load.read_bytes())
    return "load.exe"


class Server:
    """A running program with one busy thread, which it can tell about."""

    def __init__(self, wine, program, mode="serve"):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = wine.spawn(program, mode, 0.5, **pipes)
        self.pid, self.tid = self.process.stdout.readline().split()

    def ask(self, line=""):
        print(line, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def is_free(self):
        return self.ask() == "0 moves"


def start_attached(wine, *options):
    recorder = wine.start("record", *options)
    line = recorder.stderr.readline()
    assert "attached to" in line
    return recorder


def wait_for_samples(wine, name="perch.data"):
    wait_until(lambda: Perch(wine.folder).open(name).info()["samples"] > 50, "there are samples")


def seconds(stacks):
    return stacks.total / 997


@pytest.mark.parametrize("build", ["mingw -g", "mingw", "clang pdb"])
def test_known_shares_are_found_with_whole_stacks(wine, build):
    flags = ["-municode", *(["-g"] if build == "mingw -g" else [])]
    program = wine.compile(LOAD, *flags, compiler="clang" if build == "clang pdb" else None)
    recording = wine.record(program.name, "quarters", 4)
    stacks = recording.stacks()
    assert stacks.percent(stacks.whole()) >= 99, stacks
    inside = stacks.through("wmain", "quarters")
    assert stacks.percent(inside) > 90, stacks
    assert inside.share("three_quarters", "spin") == pytest.approx(75, abs=4)
    assert inside.share("one_quarter", "spin") == pytest.approx(25, abs=4)
    assert all(frames[0] == "RtlUserThreadStart" for frames, _ in inside.whole().pairs)
    if build == "clang pdb":
        lines = [row["srcline"] for row in recording.report("--sort", "srcline")["rows"]]
        assert lines[0] in (f"load.c:{HOT_LINE}", f"load.c:{HOT_LINE + 1}")


def test_waiting_threads_are_absent_by_default(wine, load):
    recording = wine.record(load, "threads", 1)
    stacks = recording.stacks("--by", "thread")
    assert not stacks.through("sleeper").through("Sleep").total, stacks
    assert stacks.share("blocked_reader") < 3, stacks
    assert stacks.share("worker", "work") > 85, stacks
    assert seconds(stacks.through("worker")) == pytest.approx(1, rel=0.3)
    assert any("Arbeiter-ä" in frames[0] for frames, _ in stacks.pairs), stacks
    assert recording.info()["sampler"] == "suspend"


def test_wall_time_has_the_waiting_threads(wine, load):
    recording = wine.record(load, "threads", 1.5, flags=["--wall"])
    elapsed = float(recording.result.stdout)
    waiting, everything = recording.stacks("--state", "waiting"), recording.stacks()
    for frames in (("sleeper", "Sleep"), ("blocked_reader", "ReadFile"), ("threads",)):
        assert seconds(waiting.through(*frames)) == pytest.approx(elapsed, rel=0.2), waiting
    assert seconds(everything.through("worker")) == pytest.approx(elapsed, rel=0.2)
    assert seconds(waiting.through("spin")) < 0.1 * elapsed


def test_system_calls_are_system_time(wine, load):
    rows = wine.record(load, "calls", 1).rows()
    assert rows["NtReadFile"]["sys_percent"] > 90
    assert rows["spin"]["sys_percent"] < 10
    assert rows["in_the_system"]["total_percent"] == pytest.approx(50, abs=20)


def test_a_deep_stack_is_whole(wine, load):
    stacks = wine.record(load, "deep", 0.5).stacks().through("work")
    assert stacks.total and all(frames.count("descend") == 1001 for frames, _ in stacks.pairs)
    assert stacks.percent(stacks.whole()) == 100


def test_dlls_that_take_turns_at_one_address_keep_their_names(wine, load):
    for name in ("first", "second"):
        wine.compile("windows/plugin.c", "-shared", f"-DNAME=in_{name}", output=f"{name}.dll",
                     *["-Wl,--image-base=0x70000000,--disable-dynamicbase"])
    stacks = wine.record(load, "plugins", 1.5).stacks()
    assert stacks.share("first_plugin", "in_first") > 25, stacks
    assert stacks.share("second_plugin", "in_second") > 25, stacks
    assert not stacks.through("first_plugin", "in_second").total
    assert not stacks.through("second_plugin", "in_first").total


def test_children_are_followed_unless_told_not_to(wine, load):
    stacks = wine.record(load, "parent", 0.6).stacks()
    assert stacks.share("quarters") > 25 and stacks.share("parent", "work") > 25, stacks
    alone = wine.record(load, "parent", 0.2, flags=["--no-inherit"]).stacks()
    assert alone.total and "quarters" not in alone.names()


@pytest.mark.parametrize("status", [0, 42])
def test_the_exit_status_is_passed_on(wine, load, status):
    wine.run("record", "-q", "--", load, "exit", status, status=status)


def test_all_32_bits_of_a_status_are_passed_on(wine, load):
    script = f"@{wine.program} record -q -- {load} exit 0xc0000005\r\n@echo %errorlevel%\r\n"
    (wine.folder / "status.bat").write_text(script.replace("@/", "@Z:/").replace("/", "\\"))
    output = wine.run("record", "-q", "-o", "outer.data", "--", "status", status=None).stdout
    assert int(output) & 0xFFFFFFFF == 0xC0000005


def test_attaching_leaves_the_program_running(wine, load):
    server = Server(wine, load)
    recorder = start_attached(wine, "-p", server.pid)
    wait_for_samples(wine)
    server.ask("child")
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(60) == 0
    assert server.is_free()
    recording = wine.open()
    assert recording.info()["complete"]
    stacks = recording.stacks()
    assert stacks.through("serving", "spin").total and stacks.through("quarters").total, stacks


def test_attaching_by_name_and_to_one_thread(wine, built_load):
    program = wine.folder / f"Dienst-ö-{wine.folder.name}.exe"
    program.write_bytes(built_load.read_bytes())
    server = Server(wine, program.name)
    for target in (["-p", program.stem.upper()], ["-t", server.tid]):
        result = wine.run("record", "--duration", 0.5, *target)
        assert f"{program.name} ({server.pid})" in result.stderr or target[0] == "-t"
        assert wine.open().stacks().share("serving", "spin") > 90
    assert server.is_free()


def test_no_thread_stays_suspended_when_perch_is_killed(wine, load):
    """perch is frozen again and again until it is caught holding the thread."""
    server = Server(wine, load)
    recorder = start_attached(wine, "-t", server.tid, "-F", 2000)
    wait_for_samples(wine)

    def is_caught_holding():
        recorder.send_signal(signal.SIGCONT)
        time.sleep(0.005)
        recorder.send_signal(signal.SIGSTOP)
        time.sleep(0.02)
        return server.ask("count") == server.ask("count") == "1"

    wait_until(is_caught_holding, "perch holds the thread")
    recorder.kill()
    wait_until(lambda: server.ask("count") == "0", "the thread is let go")
    assert server.is_free()
    assert not wine.open().info()["complete"] and wine.open().stacks().share("spin") > 90


def test_ctl_switches_a_paused_recorder(wine, load):
    server = Server(wine, load)
    recorder = start_attached(wine, "--paused", "-p", server.pid)
    wine.run("ctl", "snapshot", server.pid)
    assert wine.open().info()["samples"] == 0
    wine.run("ctl", "start", server.pid)
    wait_for_samples(wine)
    wine.run("ctl", "stop", server.pid)
    wine.run("ctl", "snapshot", server.pid)
    samples = wine.open().info()["samples"]
    server.process.stdin.close()
    assert recorder.wait(60) == 0
    assert wine.open().info()["samples"] == samples


def test_pieces_rotate_in_a_folder_with_a_long_path(wine, load):
    folder = wine.folder.joinpath(*["a-folder-with-a-long-name" * 4] * 3)
    folder.mkdir(parents=True)
    output = str(folder.relative_to(wine.folder)).replace("/", "\\")
    server = Server(wine, load)
    options = ["--duration", 3.5, "--rotate", 1, "--keep", 2]
    wine.run("record", "-p", server.pid, "-o", output, *options)
    assert len(list(folder.iterdir())) == 2
    assert Recording(wine, output).stacks().share("serving") > 90


def test_arguments_and_paths_in_any_script(wine, built_load):
    folder = wine.folder / "Ωμέγα 文書 🦜"
    folder.mkdir()
    (folder / "負荷.exe").write_bytes(built_load.read_bytes())
    words = ["añb 字", "🦜", "", 'a "quoted" \\" word\\', "*", "%PATH%"]
    program, output = f"{folder.name}\\負荷", f"{folder.name}/記録.data"
    echoed = wine.record(program, "echo", *words, output=output).result.stdout
    assert [bytes.fromhex(line).decode("utf-16-be") for line in echoed.splitlines()] == words
    recording = wine.record(program, "work", 0.3, output=output)
    assert (folder / "記録.data.old").exists()
    assert Recording(wine, output).rows()["spin"]["dso"] == "負荷.exe", recording.result.stderr


def test_a_missing_process_or_command_is_named(wine):
    assert "there is no process 999996" in wine.run("record", "-p", 999996, status=1).stderr
    assert "no process is named 'nemo'" in wine.run("record", "-p", "nemo", status=1).stderr
    assert "nemo: command not found" in wine.run("record", "--", "nemo", status=127).stderr
    assert not list(wine.folder.glob("perch.data*"))


def test_denied_access_is_explained(wine, load):
    server = Server(wine, load, "private")
    message = wine.run("record", "-p", server.pid, status=1).stderr
    assert f"access to load.exe ({server.pid}) is denied" in message
    assert "administrator" in message


def test_a_32_bit_program_is_refused(wine):
    (wine.folder / "small.c").write_text("int start(void) { return 0; }\n")
    subprocess.run(["clang", "--target=i686-w64-mingw32", "-fuse-ld=lld", "-nostdlib",
                    "-Wl,-e,_start", "small.c", "-o", "small.exe"], cwd=wine.folder, check=True)
    image = (wine.folder / "small.exe").read_bytes()
    assert image[struct.unpack_from("<I", image, 0x3C)[0] + 4:][:2] == b"\x4c\x01"
    result = wine.run("record", "--", "small.exe", status=None)
    assert result.returncode in (125, 126)
    assert re.search(r"small\.exe.* is a 32-bit program", result.stderr)


@pytest.mark.parametrize("link", ["dll", "static"])
def test_libperch_records_one_phase(wine, link):
    library = BUILD / ("libperch.dll.a" if link == "dll" else "libperch.a")
    program = wine.compile("windows/own_phase.c", f"-I{ROOT / 'include'}", library)
    env = {"WINEPATH": str(BUILD)}
    words = ["a phase.data", "thread" if link == "static" else "all"]
    assert wine.spawn(program, *words, env=env).wait(120) == 0
    recording = wine.open("a phase.data")
    stacks = recording.stacks()
    assert stacks.share("during", "spin") > 90, stacks
    assert not {"before", "after"} & stacks.names() and recording.info()["complete"]
    if link == "dll":
        failed = wine.spawn(program, "no/such.data", env=env, stdout=subprocess.PIPE)
        assert "cannot write no/such.data" in failed.communicate(timeout=60)[0]


def test_libperch_switches_the_recorder_that_started_it(wine):
    program = wine.compile("windows/own_phase.c", f"-I{ROOT / 'include'}", BUILD / "libperch.a")
    stacks = wine.record(program.name, "unused.data", flags=["--paused"]).stacks()
    assert stacks.share("during") > 90 and not (wine.folder / "unused.data").exists()


@pytest.mark.parametrize("name", ["perch.exe", "libperch.dll"])
def test_only_the_dlls_of_windows_are_needed(name):
    headers = subprocess.check_output([MINGW + "-objdump", "-p", BUILD / name], text=True)
    needed = {dll.lower() for dll in re.findall(r"DLL Name: (\S+)", headers)}
    assert "kernel32.dll" in needed
    assert needed <= {"kernel32.dll", "advapi32.dll", "ntdll.dll", "msvcrt.dll"}
