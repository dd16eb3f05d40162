"""Java stacks from HotSpot, with no flags and no agent."""

import re
import select
import signal
import subprocess
import time
import zipfile
from collections import Counter
from statistics import mean
from types import SimpleNamespace

import pytest
from support.harness import TRUNCATED, Stacks, wait_until
from support.java import RELEASES, compile_programs, java_home, mirror_jdk
from support.names import line_of
from support.served import Attached

UNKNOWN = "[unknown Java code]"
EXACT = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")
ON_EVERY_JDK = pytest.mark.parametrize("release", RELEASES)


@pytest.fixture(scope="module")
def classes(module_perch):
    compile_programs(module_perch.folder / "classes")
    return module_perch.folder / "classes"


@pytest.fixture(scope="module")
def java(classes):
    def command(release, *arguments, program=None):
        return [program or java_home(release) / "bin/java", "-cp", classes, *arguments]

    return command


def compile_commands(*commands):
    return [f"-XX:CompileCommand={command}" for command in ("quiet", *commands)]


def is_java(name):
    return bool(re.fullmatch(r"[\w$.]+\.[\w$<>]+", name)) and ".so" not in name


def of_threads(recording, *names):
    """The stacks of the threads whose names begin so. Whichever ends last frees the heap, when it
    has no user stack any more."""
    pairs = recording.stacks("--by", "thread").where(lambda f: "do_exit_[k]" not in f).pairs
    return Stacks((frames[1:], count) for frames, count in pairs if frames[0].startswith(names))


def cut_short(stacks):
    return stacks.where(lambda frames: frames[0] == TRUNCATED)


def after_start(stacks):
    return stacks.where(lambda frames: "Threads::create_vm" not in frames)


def percent_whole(stacks):
    return stacks.percent(stacks.whole().through("start_thread"))


# A real program

JAVAC = "com.sun.tools.javac.Main.compile"


@pytest.fixture(scope="module", params=RELEASES)
def javac(module_perch, java, request):
    """One run of javac on part of its own source, seen by three profilers at once."""
    perch, release = module_perch, request.param
    sources = perch.folder / f"sources{release}"
    with zipfile.ZipFile(java_home(release) / "lib/src.zip") as archive:
        module = [name for name in archive.namelist() if name.startswith("jdk.compiler/")]
        archive.extractall(sources, module)
    files = sorted(sources.glob("jdk.compiler/com/sun/tools/javac/code/[ST]*.java"))
    options = ["-nowarn", "-proc:none", "-implicit:none", "-d", sources / "out"]
    patch = ["--patch-module", f"jdk.compiler={sources}/jdk.compiler"]
    deep = "-XX:FlightRecorderOptions:stackdepth=2048"
    command = java(release, deep, "Compiles", *options, *patch, *files)
    launcher = perch.start("record", "-o", "launched.data", "--", *command)
    attacher = Attached(perch, "-p", int(launcher.stdout.readline()))
    assert launcher.wait(300) == 0, launcher.stderr.read()
    attached = attacher.finish(interrupt=False)
    launched = perch.open("launched.data")
    return SimpleNamespace(
        launched=of_threads(launched, "java "),
        attached=of_threads(attached, "java "),
        compilers=of_threads(launched, "C1 Compiler", "C2 Compiler"),
        collectors=of_threads(launched, "GC Thread", "VM Thread"),
        flight_recorder=Stacks.parse((perch.folder / "jfr.folded").read_text()),
    )


@pytest.mark.parametrize("how", ["launched", "attached"])
def test_stacks_of_javac_reach_the_entry(javac, how):
    stacks = getattr(javac, how)
    assert stacks.total > 1000
    # The VM's start costs some 50 stacks however short the run, so the rest is held to more.
    assert stacks.whole().total >= 0.98 * stacks.total - 50, cut_short(stacks)
    assert percent_whole(after_start(stacks)) >= 99, cut_short(after_start(stacks))
    assert stacks.share(UNKNOWN) < 1
    assert stacks.share("JavaMain", "call_stub", "Compiles.main", JAVAC) > 30


def compiling(stacks):
    """javac's own frames, of the samples in Java code: Flight Recorder takes no others."""
    stacks = stacks.through(JAVAC).where(lambda frames: is_java(frames[-1]))
    return Stacks(
        (tuple(f for f in frames if f.startswith("com.sun.") and "$$Lambda" not in f), count)
        for frames, count in stacks.pairs
    )


def shares_of_calls(stacks):
    counts = Counter()
    for frames, count in stacks.pairs:
        counts.update(dict.fromkeys(zip(frames, frames[1:]), count))
    return Counter({call: 100 * count / stacks.total for call, count in counts.items()})


def test_hot_stacks_agree_with_flight_recorder(javac):
    ours = shares_of_calls(compiling(javac.launched))
    theirs = shares_of_calls(compiling(javac.flight_recorder))
    hot = {call for shares in (ours, theirs) for call, share in shares.items() if share >= 10}
    assert len(hot) >= 30
    assert all(ours[call] and theirs[call] for call in hot)
    gaps = [abs(ours[call] - theirs[call]) for call in hot]
    print(f"{len(hot)} hot calls, {mean(gaps):.1f} points apart, {max(gaps):.1f} at most")
    assert mean(gaps) < 10


def test_threads_of_the_vm_show_native_stacks(javac):
    assert javac.compilers.share("start_thread", "CompileBroker::compiler_thread_loop") > 98
    assert javac.collectors.share("start_thread", "Thread::call_run") > 90


def test_a_deep_recursion_is_whole_as_root(root_perch, java):
    own = root_perch.record(*java(21, "-Xss8m", "Deep", 10000)).stacks().through("Burn.spin")
    whole = own.whole().through("start_thread", "Deep.main")
    assert own.percent(whole) > 80, cut_short(own)
    assert {frames.count("Deep.recurse") for frames, _ in whole.pairs} == {10000}


def test_java_code_that_runs_as_the_vm_starts_is_whole(perch, java):
    command = java(25, "-XX:StartFlightRecording", "-XX:TieredStopAtLevel=1", "-version")
    stacks = perch.record(*command, flags=["--sampler", "perf"]).stacks()
    assert percent_whole(stacks.through("Threads::create_vm", "call_stub")) > 50


def test_stubs_in_the_room_that_the_interpreter_gives_back_are_whole(perch, java):
    """A full pipe holds the VM up as it loads its first classes, before it makes its interpreter.
    Meanwhile perch opens it, for the samples in its first stubs."""
    command = java(25, "-Xshare:off", "-Xlog:class+load", *EXACT, "Corners", 30)
    recorder = perch.start("record", "-F", 5000, "--", *command, pipesize=4096)
    assert select.select([recorder.stdout], [], [], 60)[0]
    time.sleep(0.3)
    recorder.communicate(timeout=180)
    assert recorder.returncode == 0
    stacks = after_start(of_threads(perch.open(), "java "))
    copying = stacks.where(lambda frames: "jbyte_disjoint_arraycopy" in "".join(frames))
    assert copying.whole().through("Corners.main", "Corners.copies").total > 20, cut_short(stacks)


# Inlining

CHAIN = ("Inlined.outer", "Inlined.middle", "Inlined.inner")


def record_inlined(perch, java, release, *flags):
    one_piece = compile_commands(
        "dontinline,Inlined::outer", "inline,Inlined::middle", "inline,Inlined::inner"
    )
    return perch.record(*java(release, "-Xbatch", *one_piece, *flags, "Inlined"))


@ON_EVERY_JDK
def test_inlined_methods_are_exact_with_debug_records(perch, java, release):
    recording = record_inlined(perch, java, release, *EXACT)
    stacks = recording.stacks().through("Inlined.main", "Inlined.drive", "Inlined.outer")
    assert stacks.percent(stacks.ending(*CHAIN)) == pytest.approx(75, abs=7)
    assert stacks.percent(stacks.ending(*CHAIN[:2])) == pytest.approx(25, abs=7)
    real = recording.stacks("--no-inline").through("Inlined.outer")
    assert real.percent(real.ending("Inlined.outer")) > 50
    assert "DebugNonSafepoints" not in recording.read("report", "--stdio")

    rows = recording.report("--sort", "symbol,srcline")["rows"]
    for name, text in zip(CHAIN, ["outer's call", "middle's call", "inner's loop"]):
        hottest = max((row for row in rows if row["symbol"] == name), key=lambda row: row["total"])
        assert hottest["srcline"] == f"Inlined.java:{line_of('java/Inlined.java', text)}"
    assert [row["symbol"] for row in recording.report()["rows"]].count("Inlined.inner") == 1


@ON_EVERY_JDK
def test_inlined_methods_show_without_flags_and_the_report_warns(perch, java, release):
    recording = record_inlined(perch, java, release)
    stacks = recording.stacks().through("Inlined.main", "Inlined.drive", "Inlined.outer")
    real = recording.stacks("--no-inline").through("Inlined.outer")
    assert stacks.percent(stacks.ending(*CHAIN)) > 50 > real.share("Inlined.inner")
    assert re.search("roughly.*-XX:\\+DebugNonSafepoints", recording.read("report", "--stdio"))


# Frames of every kind

# Every call of even or odd, and of thrower, goes between compiled and interpreted code.
MIXED = compile_commands("exclude,Corners::odd", "exclude,Corners::throwsAndCatches")
KINDS_OF_WORK = (
    "calls dispatches copies computes throwsAndCatches invokesHandle callsNative allocates".split()
)
CORNERS = {
    "17": (17, ()),
    "17-mixed": (17, MIXED),
    "21-C1-ZGC": (21, ("-XX:TieredStopAtLevel=1", "-XX:+UseZGC")),
    "21-interpreted": (21, ("-Xint",)),
    "25-mixed": (25, MIXED),
    "25-frame-pointers": (25, ("-XX:+PreserveFramePointer", "-XX:+UseSerialGC")),
}


@pytest.fixture(scope="module", params=CORNERS)
def corners(module_perch, java, request):
    release, flags = CORNERS[request.param]
    apart = compile_commands("dontinline,Corners::*")
    recording = module_perch.record(*java(release, *EXACT, *apart, *flags, "Corners", 120))
    stacks = of_threads(recording, "java ")
    return SimpleNamespace(
        release=release,
        flags=flags,
        main=after_start(stacks),
        virtual=of_threads(recording, "ForkJoinPool"),
    )


def test_stubs_adapters_and_intrinsics_lead_to_their_callers(corners):
    assert percent_whole(corners.main) >= 98, cut_short(corners.main)
    for kind in KINDS_OF_WORK:
        assert corners.main.through("Corners.main", f"Corners.{kind}").total > 50, kind
    native = ("Corners.callsNative", "java.lang.Runtime.maxMemory", "JVM_MaxMemory")
    assert corners.main.through(*native).total
    assert corners.main.through("Corners.invokesHandle", "Corners.target", "Burn.spin").total
    assert corners.main.through("Corners.größe𝒳", "Burn.spin").total
    if "-Xint" not in corners.flags:
        callees = corners.main.through("Corners.copies").names()
        assert any(name.startswith("jbyte_disjoint_arraycopy") for name in callees)


def test_no_frame_is_skipped_or_made_up(corners):
    for frames, _ in corners.main.whole().through("Corners.even").pairs:
        own = " ".join(name[8:] for name in frames if name.startswith("Corners."))
        assert re.fullmatch("main calls even( odd even){0,10}( odd)?", own), frames
    for frames, _ in corners.main.whole().through("Corners.thrower").pairs:
        own = " ".join(name[8:] for name in frames if name.startswith("Corners."))
        assert re.fullmatch("main throwsAndCatches( thrower){1,5}", own), frames


def test_a_frame_that_awaits_deoptimisation_keeps_its_place(corners):
    chain = [f"Corners.{name}" for name in "main deoptimises optimist afterDeoptimisation".split()]
    assert corners.main.through(*chain).total == corners.main.through(chain[-1]).total > 100


def test_virtual_threads_are_whole_or_marked(corners):
    stacks = corners.virtual.through("Corners.onVirtualThread")
    assert (stacks.total > 20) == (corners.release >= 21)
    assert stacks.whole().total == stacks.through("java.lang.VirtualThread.run").whole().total


# Other events


@ON_EVERY_JDK
def test_each_write_shows_its_java_caller(root_perch, java, release):
    flags = ["-e", "syscalls:sys_enter_write", "-c", 1]
    recording = root_perch.record(*java(release, "Writes"), flags=flags)
    stacks = recording.stacks().whole()
    writes = stacks.through("Writes.main", "java.io.FileOutputStream.write", "write")
    counts = [writes.through(f"Writes.{name}").total for name in ("often", "seldom")]
    assert recording.info()["lost"] == 0
    assert counts == [900, 300], recording.stacks()


@ON_EVERY_JDK
def test_page_faults_show_the_java_code_that_caused_them(perch, java, release):
    command = java(release, "-Xmn256m", "-XX:+UseSerialGC", "Touches")
    stacks = perch.record(*command, flags=["-e", "page-faults", "-c", 20]).stacks()
    # They are few if the system gives huge pages.
    assert stacks.whole().through("Touches.main", "Touches.allocates").total >= 3


WAITS = {
    "sleeps": "java.lang.Thread.sleep",
    "parks": "jdk.internal.misc.Unsafe.park",
    "waits": "java.lang.Object.wait",
    "blocks": "ObjectMonitor::enter",
    "selects": "sun.nio.ch.EPoll.wait",
    "reads": "java.io.FileInputStream.readBytes",
}


@ON_EVERY_JDK
def test_wall_shows_where_threads_wait(perch, java, release):
    program = perch.spawn(*java(release, "Waits"), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert program.stdout.readline() == "ready\n"
    perch.run("record", "--wall", "-p", program.pid, "--duration", 1)
    stacks = perch.open().stacks("--state", "waiting")
    for name, leaf in WAITS.items():
        waits = stacks.whole().through("start_thread", "call_stub", f"Waits.{name}")
        assert waits.total > 500, (name, cut_short(stacks))
        assert any(frame.startswith(leaf) for frame in waits.names()), waits


# Code and classes that come and go

TINY_CODE_CACHE = ("-XX:ReservedCodeCacheSize=2500k", "-Xmx16m", "-Xbatch")


def copies_and_callers(stacks):
    """How often each copy of the class was seen under each caller."""
    pairs = Counter()
    for frames, count in stacks.pairs:
        callers = [name[-1] for name in frames if name.startswith("Churn.via")]
        for copy in {name[4] for name in frames if re.match(r"Copy\w\.(mix|apply)", name)}:
            pairs[callers[0] if callers else None, copy] += count
    return pairs


def assert_no_stale_names(stacks):
    pairs = copies_and_callers(stacks)
    assert all(caller in (copy, None) for caller, copy in pairs), pairs
    return sum(pairs.values())


@ON_EVERY_JDK
def test_classes_that_take_each_others_place_keep_their_names(perch, java, release):
    recording = perch.record(*java(release, *TINY_CODE_CACHE, "-XX:+UseSerialGC", "Churn", 20))
    assert int(recording.result.stdout.split()[-1]) >= 50
    assert assert_no_stale_names(recording.stacks()) > 200


def fall_behind(recorder):
    """Lets the recorder run only now and then, until it ends."""
    while recorder.poll() is None:
        recorder.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        recorder.send_signal(signal.SIGCONT)
        time.sleep(0.05)


def record_from_behind(perch, command):
    recorder = perch.start("record", "-F", 200, "--", *command)
    assert recorder.stdout.readline() == "ready\n"
    fall_behind(recorder)
    assert recorder.returncode == 0
    return perch.open().stacks()


@ON_EVERY_JDK
def test_a_recorder_that_falls_behind_marks_what_it_cannot_know(perch, java, release):
    stacks = record_from_behind(perch, java(release, *TINY_CODE_CACHE, "Churn", 20))
    assert_no_stale_names(stacks)
    assert stacks.through(UNKNOWN).total > 10
    assert stacks.whole().through("Churn.main").total


@ON_EVERY_JDK
def test_a_jvm_that_is_killed_leaves_a_recording(perch, java, release):
    program = perch.spawn(*java(release, *TINY_CODE_CACHE, "Churn", 9999), stdout=subprocess.PIPE)
    assert program.stdout.readline() == "ready\n"
    attached = Attached(perch, "-p", program.pid, "-F", 5000)
    wait_until(lambda: perch.open().info()["samples"] > 500, "there are samples")
    program.kill()
    program.wait()
    recording = attached.finish(interrupt=False)
    assert recording.info()["complete"]
    assert assert_no_stale_names(recording.stacks()) > 0


def test_the_first_samples_after_attaching_have_no_stale_names(perch, java):
    program = perch.spawn(*java(17, *TINY_CODE_CACHE, "Churn", 9999), stdout=subprocess.PIPE)
    assert program.stdout.readline() == "ready\n"
    named = 0
    for _ in range(10):
        perch.run("record", "-p", program.pid, "-F", 5000, "--duration", 0.1)
        named += assert_no_stale_names(perch.open().stacks())
    assert named > 0


# Other JVMs


def test_a_stripped_jvm_is_walked_too(perch, java):
    program, libjvm = mirror_jdk(17, perch.folder / "jdk")
    subprocess.run(["strip", libjvm], check=True)
    stacks = perch.record(*java(17, *TINY_CODE_CACHE, "Churn", 10, program=program)).stacks()
    assert assert_no_stale_names(stacks) > 20
    assert stacks.whole().through("Churn.main", "Churn.viaA", "CopyA.mix").total


def assert_falls_back(recording, reason):
    assert re.search(f"{reason}.*PreserveFramePointer", recording.read("report", "--stdio"))
    stacks = of_threads(recording, "java ")
    assert stacks.share("start_thread", "JavaMain", "JavaCalls::call_helper") > 80


def test_an_unknown_layout_falls_back_with_a_note(perch, java):
    program, libjvm = mirror_jdk(17, perch.folder / "jdk")
    libjvm.write_bytes(libjvm.read_bytes().replace(b"_orig_pc_offset\0", b"_next_pc_offset\0"))
    recording = perch.record(*java(17, "-XX:+PreserveFramePointer", "Inlined", program=program))
    assert_falls_back(recording, "layout is unknown, as its tables lack nmethod::_orig_pc_offset")


def test_memory_that_may_not_be_read_falls_back_with_a_note(ordinary_perch, java):
    library = ordinary_perch.compile("undumpable.c", "-shared", "-fPIC")
    command = ["env", f"LD_PRELOAD={library}", *java(17, "-XX:+PreserveFramePointer", "Inlined")]
    assert_falls_back(ordinary_perch.record(*command), "memory may not be read")
