"""--push, against a stand-in for Pyroscope. perch gets no proxy variables from the harness."""

import base64
import json
import os
import re
import signal
import subprocess
import time
from collections import Counter

import pytest
from support.harness import wait_until
from support.pyroscope import DROP, HANG, Pyroscope, make_authority
from support.served import Attached, Served

CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
SECRET = "s3cr3t-Zq81xWv"
VARIABLE = "PERCH_PUSH_CREDENTIALS"


@pytest.fixture(scope="module")
def served(module_perch):
    return module_perch.compile("served.c")


@pytest.fixture(scope="module")
def shares(module_perch):
    return module_perch.compile("shares.c")


@pytest.fixture
def start_store():
    started = []
    yield lambda **options: started.append(Pyroscope(**options)) or started[-1]
    for server in started:
        server.close()
        assert not server.faults


@pytest.fixture
def store(start_store):
    return start_store()


def push(perch, store, *command, flags=(), **options):
    """Gives what perch said."""
    flags = ("--push", store.url, "--push-timeout", 60, *flags)
    return perch.run("record", *flags, "--", *command, **options).stderr


class Pushing(Attached):
    """A recorder on a served program, whose pieces the test makes one by one, and keeps."""

    def __init__(self, perch, store, served, *flags, **options):
        self.server = Served(perch.spawn, served, "phases")
        flags = ("--push", store.url, "--rotate", 3600, "-o", "kept/", *flags)
        super().__init__(perch, *flags, "-p", self.server.pid, **options)

    def make_pieces(self, count):
        for _ in range(count):
            self.server.work()
            self.perch.run("ctl", "snapshot", self.server.pid)

    def end(self):
        self.finish()
        return self.said + self.process.stderr.read()


def counted(stacks):
    counts = Counter()
    for frames, count in stacks.pairs:
        counts[tuple(frame.removesuffix("_[k]") for frame in frames)] += count
    return counts


def assert_all_arrived_once(perch, store):
    kept = perch.open("kept").stacks()
    assert kept.total and counted(store.stacks()) == counted(kept)
    assert len({profile.id for profile in store.profiles}) == len(store.profiles)


def spooled(perch):
    return list(perch.folder.glob(".local/state/perch/spool/*/*.json"))


def samples_in(said, fate):
    found = re.search(rf"\(([\d,]+) samples?\) {fate}", said)
    return int(found[1].replace(",", "")) if found else 0


def test_profiles_arrive_with_their_labels_and_leave_no_files(perch, store, shares):
    store.prefix, store.tenant = "/behind/proxy", "team-a"
    store.url += "/behind/proxy/"
    flags = ("--rotate", 0.1, "--tenant", "team-a", "--label", 'region=eu "west" é')
    said = push(perch, store, shares, 0.4, flags=flags)
    assert len(store.profiles) >= 2
    for profile in store.profiles:
        assert profile.types == ["process_cpu:samples:count:cpu:nanoseconds", CPU]
        profile.labels.pop("container", None)  # the test may be running in one
        assert profile.labels == {"__name__": "process_cpu", "service_name": "shares",
                                  "host": os.uname().nodename, "region": 'eu "west" é'}
    stacks = store.stacks()
    assert stacks.share("_start", "main", "work", "sixty") == pytest.approx(60, abs=15)
    assert f"pushed {len(store.profiles)} profiles ({stacks.total:,} samples)" in said
    assert not list(perch.folder.glob("perch.data*")) and not spooled(perch)


def test_totals_match_through_errors_hangs_and_a_restart_of_the_server(perch, store, served):
    store.script = [(429, ("Retry-After", "1")), 200, 500, 200, HANG, 200, DROP]
    recorder = Pushing(perch, store, served, "--push-timeout", 3)
    recorder.make_pieces(4)
    wait_until(lambda: len(store.profiles) == 4 and not spooled(perch), "all has arrived")
    assert store.calls[1].time - store.calls[0].time >= 1
    store.stop()
    recorder.make_pieces(1)
    wait_until(lambda: spooled(perch), "the profile waits")
    store.start()
    wait_until(lambda: not spooled(perch), "it has arrived")
    said = recorder.end()
    assert_all_arrived_once(perch, store)
    assert said.count("cannot push") == 1 and "dropped" not in said


def test_a_hanging_server_holds_up_nothing_and_the_next_run_sends_the_rest(root_perch, store):
    program = root_perch.compile("paced.c")
    store.otherwise = lambda body: HANG
    flags = ("-e", "syscalls:sys_enter_getppid", "-c", 1, "--rotate", 0.1, "--push-timeout", 0.3)
    said = push(root_perch, store, program, 4000, flags=flags)
    assert samples_in(said, "not sent yet") == 8000 and store.calls and not store.profiles
    # A request of the first run that the server gets to only now is refused.
    store.authorization, store.otherwise = "Bearer second", lambda body: 200
    push(root_perch, store, "true", env={VARIABLE: "second"})
    stacks = store.stacks(__name__="perf_syscalls_sys_enter_getppid")
    assert stacks.total == stacks.through("work", "descend").total == 8000


def test_the_spool_survives_kill_and_is_only_for_its_own_tenant(perch, store, served):
    store.stop()
    recorder = Pushing(perch, store, served)
    recorder.make_pieces(2)
    wait_until(lambda: len(spooled(perch)) == 2, "both wait")
    recorder.process.kill()
    recorder.process.wait()
    store.start()
    store.tenant = "other"
    push(perch, store, "true", flags=("--tenant", "other", "--paused"))
    assert not store.calls
    store.tenant = None
    push(perch, store, "true", flags=("--paused",))
    assert_all_arrived_once(perch, store)


def test_a_full_spool_drops_the_oldest_and_counts_them(perch, store, served):
    store.stop()
    recorder = Pushing(perch, store, served, "--spool-size", "12K", "--push-timeout", 0.2)
    recorder.make_pieces(5)
    said = recorder.end()
    assert sum(path.stat().st_size for path in spooled(perch)) <= 12 * 1024
    assert said.count("the spool is full") == 1
    store.start()
    push(perch, store, "true", flags=("--paused",))
    dropped = samples_in(said, "that the spool could not keep")
    assert dropped and dropped + store.stacks().total == perch.open("kept").stacks().total
    assert "second_phase" in store.stacks().names()


@pytest.mark.parametrize("status", [400, 401])
def test_a_refusal_is_told_once_and_not_tried_again(perch, store, served, status):
    store.otherwise = lambda body: status
    recorder = Pushing(perch, store, served)
    recorder.make_pieces(3)
    said = recorder.end()
    assert said.count(f"HTTP {status}") == 1 and "as the test wants" in said
    assert len({call.body for call in store.calls}) == len(store.calls) >= 3
    assert samples_in(said, "that the server refused") == perch.open("kept").stacks().total
    assert not spooled(perch)


def test_one_profile_that_always_fails_does_not_block_the_rest(perch, store, served):
    store.otherwise = lambda body: 500 if not store.calls or body == store.calls[0].body else 200
    recorder = Pushing(perch, store, served, "--push-timeout", 2)
    recorder.make_pieces(2)
    wait_until(lambda: store.profiles, "the second has arrived")
    recorder.process.kill()
    assert "second_phase" in store.stacks().names()


def test_a_second_signal_ends_the_last_sending(perch, store, served):
    store.otherwise = lambda body: HANG
    recorder = Pushing(perch, store, served, "--push-timeout", 600)
    recorder.server.work()
    recorder.process.send_signal(signal.SIGTERM)
    wait_until(lambda: store.calls, "the last profile is being sent")
    assert "not sent yet" in recorder.end() and len(spooled(perch)) == 1


def test_a_redirection_is_not_followed(perch, store, start_store, shares):
    elsewhere = start_store()
    store.script = [(307, ("Location", elsewhere.url))]
    assert "HTTP 307" in push(perch, store, shares, 0.05)
    assert not elsewhere.calls


def test_tls_needs_the_right_authority(perch, start_store, shares):
    authority, certificate = make_authority(perch.folder, "ours")
    stranger, _ = make_authority(perch.folder, "theirs")
    store = start_store(certificate=certificate)
    for flags in ((), ("--push-ca", stranger)):
        said = push(perch, store, shares, 0.05, flags=(*flags, "--push-timeout", 1))
        assert "not sent yet" in said and not store.calls
    assert "certificate" in said or "timed out" in said
    push(perch, store, shares, 0.05, flags=("--push-ca", authority))
    assert len(store.profiles) == 3


def test_credentials_reach_the_server_and_nothing_else(perch, store, shares):
    store.authorization = f"Bearer {SECRET}"
    script = f"env > seen; cat /proc/$PPID/environ >> seen; {shares} 0.05"
    said = push(perch, store, "sh", "-c", script, flags=("-o", "kept/"), env={VARIABLE: SECRET})
    assert store.profiles and "PATH=" in (perch.folder / "seen").read_text()
    store.authorization = "Bearer another"  # its refusal repeats what it was given
    said += push(perch, store, shares, 0.05, env={VARIABLE: SECRET})
    store.stop()
    said += push(perch, store, shares, 0.05, flags=("--push-timeout", 0.2), env={VARIABLE: SECRET})
    assert "HTTP 401" in said and spooled(perch)
    written = [path.read_bytes() for path in perch.folder.rglob("*") if path.is_file()]
    for text in (said, perch.open("kept").read("info"), *map(str, written)):
        assert SECRET not in text


def test_a_file_of_credentials_is_read_again_when_it_changes(perch, store, served):
    file = perch.folder / "secret"
    file.write_text(f"12345:{SECRET}\r\n")
    store.authorization = "Basic " + base64.b64encode(f"12345:{SECRET}".encode()).decode()
    recorder = Pushing(perch, store, served, "--push-credentials", file, env={VARIABLE: "unused"})
    recorder.make_pieces(1)
    wait_until(lambda: store.profiles, "the first has arrived")
    file.write_text("renewed\n")
    store.authorization = "Bearer renewed"
    recorder.make_pieces(1)
    recorder.end()
    assert_all_arrived_once(perch, store)


def test_services_and_containers_are_told_by_cgroup(root_perch, store, cgroup, shares):
    id = "0123456789ab" + "c" * 52
    places = [cgroup.child("web@80.service"), cgroup.child(f"docker-{id}.scope")]
    recorder = Attached(root_perch, "--push", store.url, "--rotate", 3600, "-a", "-G", cgroup.name)
    script = f"{shares} 0.2; echo done; read line"
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    for shell in [place.spawn(root_perch, "sh", "-c", script, **options) for place in places]:
        shell.stdout.readline()
    recorder.finish()
    assert store.stacks(service_name="web").through("shares", "_start", "sixty").total > 50
    contained = store.stacks(service_name="shares", container=id[:12])
    assert contained.through("shares", "_start", "sixty").total > 50


def test_very_many_programs_do_not_make_as_many_series(root_perch, store, cgroup):
    store.stop()
    script = "for n in $(seq 80); do ln -s /bin/true tool$n; ./tool$n; done"
    flags = ("-a", "-G", cgroup.name, "-e", "page-faults", "-c", 5, "--push-timeout", 0.1)
    said = push(root_perch, store, *cgroup.enter, "sh", "-c", script,
                flags=(*flags, "--rotate", 3600, "-o", "kept/"))
    requests = [json.loads(path.read_text())["series"][0] for path in spooled(root_perch)]
    assert len(requests) == 64
    assert any({"name": "service_name", "value": "other"} in each["labels"] for each in requests)
    assert samples_in(said, "not sent yet") == root_perch.open("kept").stacks().total


def test_two_recorders_share_a_spool(perch, store, served):
    store.stop()
    recorders = [Pushing(perch, store, served, "--push-timeout", 0.1) for _ in range(2)]
    for recorder in recorders:
        recorder.make_pieces(1)
    for recorder in recorders:
        recorder.end()
    assert len({path.parent for path in spooled(perch)}) == 2
    store.start()
    push(perch, store, "true", flags=("--paused",))
    assert_all_arrived_once(perch, store)


def test_a_large_profile_is_split_to_fit_the_limits(root_perch, store):
    program = root_perch.compile("paced.c")
    flags = ("-e", "syscalls:sys_enter_getppid", "-c", 1, "--rotate", 3600)
    push(root_perch, store, program, 10000, flags=flags)
    assert len(store.profiles) > 1 and store.stacks().total == 20000
    assert time.time() - 600 < store.profiles[0].started <= time.time()


def test_events_and_real_time_get_types_of_their_own(perch, store, served):
    push(perch, store, served, "burst", flags=("-e", "cpu-clock,page-faults/period=1/"))
    push(perch, store, "sleep", 0.1, flags=("--wall",))
    names = sorted(profile.types[1].split(":")[0][:16] for profile in store.profiles)
    assert names == ["perf_page_faults", "process_cpu", "wall"]
    waits = [v[1] for _, v, labels in store.profiles[-1].samples if labels["state"] == "waiting"]
    assert sum(waits) > 0.09e9


@pytest.mark.parametrize("flags, reason", [
    (("--label", "a-b=1"), "not a label's name"),
    (("--label", "__name__=x"), "reserved"),
    (("--label", "a=1", "--label", "a=2"), "twice"),
    (("--label", "a"), "KEY=VALUE"),
    (("--label", b"a=\xff"), "UTF-8"),
    (("--label", "a=" + "x" * 2049), "2048"),
    (("--tenant", "a\r\nb: c"), "a tenant is"),
    (("--spool-size", "12"), "such as"),
])
def test_bad_usage_is_refused_before_the_command_runs(perch, store, flags, reason):
    assert reason in push(perch, store, "touch", "ran", flags=flags, status=2)
    assert not (perch.folder / "ran").exists()


def test_bad_urls_and_files_are_refused_without_being_quoted(perch, store):
    with_password = store.url.replace("//", f"//me:{SECRET}@")
    for url in (with_password, f"{store.url}?key={SECRET}", store.url.removeprefix("http://")):
        assert SECRET not in perch.run("record", "--push", url, "true", status=2).stderr
    (perch.folder / "two").write_text(f"{SECRET}\n{SECRET}\n")
    for flag, reason in (("--push-credentials", "one line"), ("--push-ca", "no certificate"),
                         ("--spool", "cannot make")):
        said = push(perch, store, "true", flags=(flag, "two"), status=125)
        assert reason in said and SECRET not in said
    assert "need --push" in perch.run("record", "--label", "a=1", "true", status=2).stderr


def test_libcurl_is_loaded_only_to_push(perch, store):
    command = ("sh", "-c", "cat /proc/$PPID/maps")
    assert "libcurl" not in perch.run("record", "--", *command).stdout
    assert "libcurl" in perch.run("record", "--push", store.url, "--", *command).stdout
