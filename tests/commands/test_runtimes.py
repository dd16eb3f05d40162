"""Real runtimes: Node, CPython, and a JVM by its perf map."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.conda import conda_environment
from support.harness import PROGRAMS, WORKLOADS
from support.java import compile_programs, mirror_jdk
from support.served import Attached

NODE_HINTS = "--perf-basic-prof --perf-prof --interpreted-frames-native-stack"


def python(version):
    return conda_environment(f"python{version}", f"python={version}") / "bin" / "python3"


def node(version):
    if version == "system":
        return "/usr/bin/node"
    return conda_environment(f"node{version}", f"nodejs={version}") / "bin" / "node"


def script(perch, name):
    return shutil.copy(PROGRAMS / name, perch.folder)


def pids(recording):
    return {row["pid"] for row in recording.report("--sort", "pid")["rows"]}


def leftovers(recording):
    folder = recording.perch.folder
    files = [*folder.rglob("jit-*.dump"), *folder.rglob("isolate-*.log")]
    maps = [Path(f"/tmp/perf-{pid}.map") for pid in pids(recording)]
    start = folder.stat().st_ctime - recording.info()["duration_seconds"] - 10
    return files + [path for path in maps if path.exists() and path.stat().st_mtime > start]


def attach(perch, *command, **options):
    process = perch.spawn(*command, "wait", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          **options)
    process.stdout.readline()
    recorder = Attached(perch, "-p", process.pid)
    process.stdin.close()
    return recorder.finish(interrupt=False)


def remove(paths):
    for path in paths:
        path.unlink()


def is_native_between(frames, outer, inner):
    between = frames[frames.index(outer):frames.index(inner)]
    return any(name.startswith("v8::") or name.startswith("libnode") for name in between)


@pytest.mark.parametrize("version", ["system", "18", "24"])
def test_node_shows_its_functions_above_and_below_native_frames(perch, version):
    recording = perch.record(node(version), script(perch, "callbacks.js"), "1", "worker")
    stacks = recording.stacks()
    assert stacks.percent(stacks.whole()) >= 98, stacks.where(lambda f: f[0] == "[truncated]")
    called_back = stacks.whole().through("_start", "main", "parse", "revive")
    called_back = called_back.where(lambda frames: is_native_between(frames, "parse", "revive"))
    assert stacks.percent(called_back) > 8, stacks
    assert "options that perch added to NODE_OPTIONS" in recording.result.stderr
    assert not leftovers(recording)


def test_node_tiers_merge_namesakes_do_not_and_lines_are_known(perch):
    recording = perch.record("node", script(perch, "callbacks.js"), "1", "linger")
    rows = recording.report()["rows"]
    assert [row["symbol"] for row in rows].count("revive") == 1
    assert {row["qualifier"].split(":")[1] for row in rows if row["symbol"] == "twin"} == {
        "22", "23"}
    tiers = [name for name in recording.stacks("--full-names").names() if "revive " in name]
    assert len(tiers) > 1
    text = recording.read("annotate", "revive")
    assert "callbacks.js:14" in text and ("%rbp" in text or "x29" in text)
    hidden = recording.stacks("--hide-interpreter").names()
    assert "Builtin:JSEntry" in recording.stacks().names() - hidden


def test_the_typescript_compiler(perch):
    (perch.folder / "a.ts").write_text("export const doubled = [1, 2].map(x => 2 * x);\n")
    recording = perch.record("tsc", "--noEmit", "--lib", "es5,dom", "a.ts")
    stacks = recording.stacks()
    assert stacks.percent(stacks.whole()) >= 98, stacks.where(lambda f: f[0] == "[truncated]")
    assert stacks.share("_start", "executeCommandLine", "createSourceFile") > 2
    assert stacks.percent(stacks.where(lambda frames: "[jit]+" in "".join(frames))) < 1
    assert recording.info()["doubtful"] < 0.01 * stacks.total
    assert not leftovers(recording)


def test_node_that_is_killed_is_named_all_the_same(perch):
    recording = perch.record("node", script(perch, "callbacks.js"), "0.5", "die", status=137)
    assert recording.stacks().share("main", "parse", "revive") > 5
    assert not leftovers(recording)


def test_hints_reach_short_children_in_other_folders_and_leave_nothing(ordinary_perch):
    command = "mkdir a b; cd a; node -e 'console.log(1)'; cd ../b; node -e 'process.chdir(`..`)'"
    recording = ordinary_perch.record("sh", "-c", command)
    assert recording.result.stdout == "1\n"
    assert not leftovers(recording)


def test_hints_add_to_the_users_settings_and_can_be_turned_off(perch):
    show = ("sh", "-c", 'echo "$NODE_OPTIONS/$PYTHONPERFSUPPORT"')
    own = {"NODE_OPTIONS": "--no-warnings", "PYTHONPERFSUPPORT": "0"}
    plain = perch.record(*show).result
    assert plain.stdout == f"{NODE_HINTS}/1\n" and "NODE_OPTIONS" not in plain.stderr
    assert perch.record(*show, env=own).result.stdout == f"--no-warnings {NODE_HINTS}/0\n"
    assert perch.record(*show, flags=["--no-runtime-hints"]).result.stdout == "/\n"


def test_no_hint_where_v8_would_print_its_log(ordinary_perch):
    program = script(ordinary_perch, "callbacks.js")
    recording = ordinary_perch.record(
        "node", program, "0.3", output=ordinary_perch.folder / "perch.data", cwd="/proc"
    )
    assert recording.result.stdout == ""
    assert "run perch in a folder that it may write to" in recording.result.stderr


def test_no_map_hint_where_v8_would_abort(root_perch):
    read_only_tmp = 'mount -t tmpfs none /mnt; cd /mnt; mount -t tmpfs -o ro none /tmp; exec "$@"'
    with open(root_perch.program) as binary:
        result = root_perch.spawn(
            "unshare", "-m", "sh", "-c", read_only_tmp, "sh",
            "/proc/self/fd/0", "record", "node", "-p", "process.env.NODE_OPTIONS",
            stdin=binary, stdout=subprocess.PIPE,
        )
    assert result.stdout.read().split() == NODE_HINTS.split()[1:] and result.wait() == 0


@pytest.mark.parametrize(
    "options, env, kept",
    [
        (["--perf-basic-prof"], {}, {".map", ".log"}),
        ([], {"NODE_OPTIONS": "--perf-prof"}, {".dump", ".log"}),
        (["--prof"], {}, {".log"}),
    ],
)
def test_files_that_the_user_asked_node_for_stay(perch, options, env, kept):
    recording = perch.record("node", *options, script(perch, "callbacks.js"), "0.2", env=env)
    files = leftovers(recording)
    remove(files)
    assert {path.suffix for path in files} == kept


def test_attaching_to_node(perch):
    program = script(perch, "callbacks.js")
    said = attach(perch, "node", program, "0.3").read("report")
    flags = said.split("start Node with NODE_OPTIONS='")[1].split("'")[0]
    recording = attach(perch, "node", program, "0.5", env={"NODE_OPTIONS": flags})
    files = leftovers(recording)
    remove(files)
    assert {path.suffix for path in files} == {".map", ".log"}
    assert recording.stacks().share("main", "parse", "revive") > 5
    assert recording.info()["doubtful"] == 0 and "NODE_OPTIONS" not in recording.read("report")


def test_node_with_a_dump_alone(perch):
    flags = ["--perf-prof", "--interpreted-frames-native-stack"]
    recording = perch.record("node", *flags, script(perch, "callbacks.js"), "0.6",
                             flags=["--no-runtime-hints"])
    assert recording.stacks().share("main", "parse", "revive") > 5
    assert recording.info()["doubtful"] < 0.02 * recording.info()["samples"]


@pytest.mark.parametrize("version", ["3.12", "3.13", "3.14"])
def test_python_shows_its_functions_above_and_below_native_frames(perch, version):
    recording = perch.record(python(version), script(perch, "callbacks.py"), "0.8")
    stacks = recording.stacks()
    assert stacks.percent(stacks.whole()) >= 98
    assert stacks.share("_start", "<module>", "work", "order", "builtin_sorted", "rank") > 10
    assert stacks.share("_start", "work", "Packer.pack", "deflate") > 3
    hidden = recording.stacks("--hide-interpreter")
    assert hidden.percent(hidden.ending("work", "order", "rank", "rank.<locals>.<genexpr>")) > 5
    assert "PYTHONPERFSUPPORT=1, which perch set" in recording.result.stderr
    assert recording.info()["doubtful"] == 0 and not leftovers(recording)


def test_a_real_python_program(perch):
    recording = perch.record(python("3.12"), WORKLOADS / "documents.py", "100")
    stacks = recording.stacks()
    assert stacks.percent(stacks.whole()) >= 98
    assert stacks.share("<module>", "dumps", "JSONEncoder.iterencode", "encoder_call") > 5


@pytest.mark.parametrize("version", ["3.12", "3.13"])
def test_a_forked_python_keeps_its_parents_frames(perch, version):
    recording = perch.record(python(version), script(perch, "callbacks.py"), "0.4", "fork")
    child = recording.stacks("--pid", recording.result.stdout.split()[1])
    assert child.percent(child.whole().through("<module>", "main", "work")) > 90
    assert not leftovers(recording)


def test_pythons_own_dump(perch):
    recording = perch.record(python("3.13"), script(perch, "callbacks.py"), "0.4",
                             env={"PYTHON_PERF_JIT_SUPPORT": "1"})
    os.unlink(f"/tmp/jit-{int(recording.result.stdout)}.dump")
    stacks = recording.stacks()
    assert stacks.percent(stacks.whole().through("main", "work")) > 80


def test_a_map_that_the_user_asked_python_for_stays(perch):
    recording = perch.record(python("3.12"), "-X", "perf", script(perch, "callbacks.py"), "0.1")
    kept = Path(f"/tmp/perf-{int(recording.result.stdout)}.map")
    assert kept.exists()
    kept.unlink()


def test_advice_for_python_that_runs_already_or_is_too_old(perch):
    program = script(perch, "callbacks.py")
    assert "with -X perf" in attach(perch, python("3.12"), program, "0.1").read("report")
    recording = attach(perch, python("3.12"), "-X", "perf", program, "0.2")
    remove(leftovers(recording))
    assert recording.stacks().share("main", "work") > 80 and recording.info()["doubtful"] == 0
    said = perch.record(python("3.11"), program, "0.1").result.stderr
    assert "Python 3.11 cannot name its functions: that takes 3.12 or later" in said


def test_a_jvm_is_named_by_its_perf_map(perch):
    """Its library gets another name, so that perch does not read the JVM itself."""
    java, libjvm = mirror_jdk(17, perch.folder / "jdk")
    libjvm.symlink_to(libjvm.rename(libjvm.with_name("other.so")))
    compile_programs(perch.folder / "classes")
    flags = ["-XX:+PreserveFramePointer", "-XX:+UnlockDiagnosticVMOptions", "-XX:-Inline"]
    recording = perch.record(java, *flags, "-XX:+DumpPerfMapAtExit", "-cp", "classes", "Inlined")
    remove(leftovers(recording))
    stacks = recording.stacks().through("Inlined.inner")
    assert stacks.total > 300
    whole = stacks.whole().through("JavaMain", "Inlined.middle", "Inlined.inner")
    assert stacks.percent(whole) > 60
    assert recording.info()["doubtful"] > 0.5 * stacks.total
