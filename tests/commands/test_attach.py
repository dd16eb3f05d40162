"""Recording what runs already, and only the part that matters."""

import os
import shutil
from functools import partial

import pytest
from support.served import Attached, Served


@pytest.fixture(scope="module")
def program(module_perch):
    return module_perch.compile("served.c")


def assert_has_only(stacks, *wanted):
    everything = {"first_phase", "second_phase", "third_phase", "in_old_worker", "in_new_worker"}
    assert stacks.names() & everything == set(wanted)
    for name in wanted:
        assert 140 < stacks.through("_start", "main", name).total < 260, stacks


@pytest.mark.parametrize("user", ["perch", "ordinary_perch"])
def test_a_server_comes_with_its_old_and_new_workers(request, user, program):
    perch = request.getfixturevalue(user)
    server = Served(perch.spawn, program, "workers")
    recorder = Attached(perch, "-p", server.pid)
    assert f"served ({server.pid})" in recorder.said
    server.work()
    assert_has_only(recorder.finish().stacks(), "first_phase", "in_old_worker", "in_new_worker")
    server.end()


def test_no_inherit_leaves_the_workers_out(perch, program):
    server = Served(perch.spawn, program, "workers")
    recorder = Attached(perch, "--no-inherit", "-p", server.pid)
    server.work()
    assert_has_only(recorder.finish().stacks(), "first_phase")


def test_a_name_matches_every_such_process_and_their_end_ends_the_recording(perch, program):
    name = f"s{os.getpid()}-test"
    shutil.copy(program, perch.folder / name)
    servers = [Served(perch.spawn, perch.folder / name, "phases") for _ in range(2)]
    recorder = Attached(perch, "-p", name)
    for server in servers:
        server.work()
        server.end()
    rows = recorder.finish(interrupt=False).report("--sort", "pid")["rows"]
    assert {row["pid"] for row in rows} == {server.pid for server in servers}


def test_one_thread(perch, program):
    server = Served(perch.spawn, program, "has_idle_threads")
    recorder = Attached(perch, "--wall", "-t", server.pid)
    server.work()
    recording = recorder.finish()
    assert [row["tid"] for row in recording.report("--sort", "tid")["rows"]] == [server.pid]
    assert_has_only(recording.stacks("--state", "running"), "first_phase")


def test_a_deleted_program_keeps_its_names(ordinary_perch, program):
    copy = shutil.copy(program, ordinary_perch.folder / "gone")
    server = Served(ordinary_perch.spawn, copy, "phases")
    os.unlink(copy)
    recorder = Attached(ordinary_perch, "-p", server.pid)
    server.work()
    assert_has_only(recorder.finish().stacks(), "first_phase")


def test_threads_that_start_during_attach_count_once(root_perch, program):
    event = ("-e", "syscalls:sys_enter_write", "--filter", "fd > 2")
    for _ in range(3):  # each race shows in some attaches only
        server = Served(root_perch.spawn, program, "churns")
        recorder = Attached(root_perch, *event, "-p", server.pid)
        server.work()
        rows = recorder.finish().report("--sort", "tid")["rows"]
        assert [row["self"] for row in rows] == [10] * 24
        server.end()


def test_a_low_limit_on_files_is_named(perch, program):
    server = Served(perch.spawn, program, "has_idle_threads")
    limit = ("prlimit", "--nofile=40")
    result = perch.run("record", "--sampler", "perf", "-p", server.pid, under=limit, status=1)
    assert "ulimit -n" in result.stderr
    Attached(perch, "-p", server.pid, under=("prlimit", "--nofile=40:")).finish()


def test_a_command_beside_a_pid_only_tells_how_long(perch, program):
    server = Served(perch.spawn, program, "phases")
    recording = perch.record(program, "burst", flags=("-p", server.pid))
    assert "first_phase" not in recording.stacks().names()
    server.end()


def test_a_cgroup_has_its_old_and_new_processes_and_no_others(root_perch, program, cgroup):
    inside = partial(cgroup.spawn, root_perch)
    old, outside = Served(inside, program, "workers"), Served(root_perch.spawn, program, "phases")
    moved = Served(root_perch.spawn, program, "phases")
    moved.work()
    recorder = Attached(root_perch, "-a", "-G", cgroup.name)
    (cgroup.path / "cgroup.procs").write_text(str(moved.pid))
    for server in (old, outside, moved):
        server.work()
    stacks = recorder.finish().stacks()
    assert_has_only(stacks, "first_phase", "in_old_worker", "in_new_worker", "second_phase")


def test_chosen_cpus(perch, program):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    first, second = sorted(os.sched_getaffinity(0))[:2]
    server = Served(perch.spawn, program, "phases")
    recorder = Attached(perch, "-p", server.pid, "-C", second)
    for cpu in (first, second):
        os.sched_setaffinity(server.pid, {cpu})
        server.work()
    assert_has_only(recorder.finish().stacks(), "second_phase")


def test_a_process_in_a_container(root_perch, program):
    (root_perch.folder / "inner").mkdir()
    script = f"mount -t tmpfs none inner; cp {program} inner/served; exec inner/served phases"
    container = ("unshare", "--mount", "--pid", "--kill-child", "sh", "-c", script)
    server = Served(root_perch.spawn, *container)
    recorder = Attached(root_perch, "-p", server.pid)
    server.work()
    assert_has_only(recorder.finish().stacks(), "first_phase")


@pytest.mark.parametrize("flags", [("--paused",), ("-D", "-1")], ids=" ".join)
def test_ctl_switches_a_launched_program_on_and_off(perch, program, flags):
    recorder = Served(partial(perch.start, "record", *flags, "--"), program, "phases")
    for verb in ("start", "stop", "stop"):
        recorder.work()
        perch.run("ctl", verb, recorder.pid)
    recorder.end()
    assert_has_only(perch.open().stacks(), "second_phase")


def test_ctl_finds_the_recorder_by_the_programs_pid_and_saves_at_once(perch, program):
    server = Served(perch.spawn, program, "phases")
    recorder = Attached(perch, "--paused", "-p", server.pid)
    server.work()
    perch.run("ctl", "start", server.pid)
    server.work()
    perch.run("ctl", "snapshot", server.pid)
    assert_has_only(perch.open().stacks(), "second_phase")
    recorder.finish()
    assert "neither" in perch.run("ctl", "stop", server.pid, status=1).stderr


def test_ctl_works_from_within_the_command(perch, program):
    shares = perch.compile("shares.c")
    script = f"{shares} 0.1; {perch.program} ctl start; {program} burst"
    stacks = perch.record("sh", "-c", script, flags=("--paused",)).stacks()
    assert_has_only(stacks, "first_phase")
    assert "sixty" not in stacks.names()


def test_ctl_is_refused_to_another_user(root_perch, ordinary_perch, program):
    server = Served(root_perch.spawn, program, "phases")
    recorder = Attached(root_perch, "--paused", "-p", server.pid)
    assert (
        "another user" in ordinary_perch.run("ctl", "start", recorder.process.pid, status=1).stderr
    )
    server.work()
    assert recorder.finish().info()["samples"] == 0


def test_a_delay_leaves_out_the_start(perch, program):
    shares = perch.compile("shares.c")
    script = f"{shares} 0.02; sleep 2; {program} burst"
    stacks = perch.record("sh", "-c", script, flags=("-D", 1500)).stacks()
    assert_has_only(stacks, "first_phase")
    assert "sixty" not in stacks.names()


def test_containers_with_other_programs_at_one_path_and_inode_stay_apart(root_perch, program):
    renamed = root_perch.compile("served.c", "-Dfirst_phase=renamed_phase")
    (root_perch.folder / "inner").mkdir()
    script = 'mount -t tmpfs none inner; cp "$0" inner/app; exec inner/app phases'
    container = ("unshare", "--mount", "sh", "-c", script)
    servers = [Served(root_perch.spawn, *container, each) for each in (program, renamed)]
    recorder = Attached(root_perch, "-p", ",".join(str(server.pid) for server in servers))
    for server in servers:
        server.work()
    stacks = recorder.finish().stacks()
    assert stacks.through("first_phase").total > 140 < stacks.through("renamed_phase").total


def test_one_thread_is_named_by_what_another_has_loaded(perch, program):
    perch.compile("served.c", "-shared", "-fPIC", "-Dsecond_phase=stale", output="first.so")
    perch.compile("served.c", "-shared", "-fPIC", output="second.so")
    server = Served(perch.spawn, program, "swaps_library")
    recorder = Attached(perch, "-t", server.pid)
    server.work()
    assert_has_only(recorder.finish().stacks(), "second_phase")
