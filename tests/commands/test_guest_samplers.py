"""The fall-back samplers on arm64, under Debian's own kernel, which refuses ordinary users."""

import pytest
from support.confined import notes, seconds
from support.guest import Guest
from support.harness import ROOT

YAMA = "echo 1 >/proc/sys/kernel/yama/ptrace_scope;"


@pytest.fixture(scope="module")
def guest(module_perch):
    machine = Guest(module_perch)
    machine.compile("shares.c")
    machine.compile("shares.c", "-static", output="static")
    machine.compile("signals.c")
    folder = ROOT / "src" / "libperch"
    library = sorted([*folder.glob("*.c"), *folder.glob("linux/*.c")])
    machine.compile("phases.c", f"-I{ROOT}/include", f"-I{ROOT}/src", *library)
    machine.run(
        signal="as_user perch record -o signal.data ./shares 0.6",
        blocks="as_user perch record -o blocks.data ./signals passes_on",
        ptrace=f"{YAMA} as_user perch record -o ptrace.data ./static 0.6",
        library="as_user ./phases one_thread",
        refused="as_user sh -c 'sleep 9 & perch record -o refused.data -p $!; exit $?'",
    )
    return machine


@pytest.mark.parametrize("sampler", ["signal", "ptrace"])
def test_true_shares_without_privileges(guest, sampler):
    recording = guest.recording(sampler, f"{sampler}.data")
    assert recording.info()["sampler"] == sampler
    assert "perf_event_paranoid" in notes(recording)
    stacks = recording.stacks()
    assert stacks.percent(stacks.whole()) >= 99
    for name, share in [("sixty", 60), ("thirty", 30), ("ten", 10)]:
        assert stacks.share("main", "work", name) == pytest.approx(share, abs=3)


def test_sigprof_is_passed_through_exec_as_the_program_set_it(guest):
    said = "blocked 1, pending 0, default 0, ignored 1, timer 0, stack 0, handled 0\n"
    assert guest.step("blocks").stdout == said


def test_the_library_works_under_yama(guest):
    recording = guest.recording("library", "phases.data")
    assert recording.info()["sampler"] == "ptrace"
    assert seconds(recording, recording.stacks().through("inside")) == pytest.approx(0.3, abs=0.05)


def test_yama_is_named_where_it_refuses(guest):
    assert "ptrace_scope is 1" in guest.step("refused", status=1).stderr
