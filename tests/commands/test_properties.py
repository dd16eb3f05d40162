"""What must hold for any recording, on seeded random ones."""

import random
from collections import Counter

import pytest
from support import synthetic
from support.synthetic import Frame, Segment, kernel, save, truncated

FILTERS = [("--pid", 10), ("--tid", "11,21"), ("--comms", "b"), ("--cpu", "1-2"),
           ("--dsos", "lib.so"), ("--symbols", "f1,f2"), ("--time", "20%-70%"),
           ("--state", "running"), ("--focus", "f[03]"), ("--ignore", "f4"), ("--no-idle",)]
FRAMES = [Frame(f"f{n}", ("app", "lib.so")[n % 2], f"{n % 3}.c", line,
                inlined=(Frame(f"f{(n + line) % 6}", line=9),) * (line == 2))
          for n in range(6) for line in (1, 2)]


def random_segment(chance):
    segment = Segment("wall-clock", flags=synthetic.WALL)
    for _ in range(chance.randint(30, 90)):
        frames = chance.choices(FRAMES, k=chance.randint(1, 6))
        frames = [truncated()] * (chance.random() < 0.1) + frames
        frames += [kernel("schedule")] * (chance.random() < 0.2)
        pid, state = chance.choice([10, 20]), chance.choice([0, 0, 1, 2])
        segment.add(frames, pid=pid, tid=pid + chance.randrange(2), comm=chance.choice("ab"),
                    cpu=chance.randrange(4), state=state, exact=bool(state),
                    weight=chance.randint(1, 4) * synthetic.MS)
    return segment


@pytest.fixture(params=range(8))
def chance(request):
    return random.Random(request.param)


@pytest.fixture
def recording(perch, chance):
    return save(perch, *(random_segment(chance) for _ in range(chance.randint(1, 3))))


def weights(recording, *options):
    return Counter(dict(recording.stacks("--weight", "period", *options).pairs))


def test_self_shares_sum_to_100_however_rows_are_made(recording, chance):
    for key in ("symbol", "dso", "srcline", "comm,cpu", "pid,tid,symbol"):
        shape = chance.choice([(), ("--no-inline",), ("--fold-kernel",), ("--hide", "f[12]")])
        rows = recording.report("--sort", key, "--percent-limit", 0, *shape)["rows"]
        assert sum(row["self_percent"] for row in rows) == pytest.approx(100, abs=len(rows) / 200)
        assert all(row["self_percent"] <= row["total_percent"] <= 100 for row in rows)


def test_a_filter_never_adds(recording, chance):
    everything = weights(recording)
    assert all(weights(recording, *one) <= everything for one in FILTERS)
    before, options = everything, []
    for one in chance.sample(FILTERS, 5):
        options += one
        after = weights(recording, *options)
        assert after <= before, options
        before = after
    assert before < everything


def test_a_filter_and_its_opposite_make_the_whole(recording):
    for one, other in [(("--focus", "f3"), ("--ignore", "f3")), (("--pid", 10), ("--pid", 20)),
                       (("--time", "0%-37%"), ("--time", "37%-100%")),
                       (("--state", "running"), ("--state", "runnable,waiting"))]:
        assert weights(recording, *one) + weights(recording, *other) == weights(recording), one


@pytest.mark.parametrize("name", ["out.folded", "out.pprof"])
def test_an_export_comes_back_the_same(perch, recording, name):
    recording.read("export", "--weight", "period", "-o", name)
    assert weights(perch.open(name)) == weights(recording)


def test_recordings_add_up_side_by_side_and_joined(perch, recording, chance):
    other = save(perch, random_segment(chance), name="other.data")
    both = weights(recording) + weights(other)
    joined = perch.open("joined.data")
    joined.path.write_bytes(recording.path.read_bytes() + other.path.read_bytes())
    assert weights(recording, "-i", other.path) == weights(joined) == both
    assert joined.info()["complete"]
    joined.path.write_bytes(recording.path.read_bytes()[:-16] + other.path.read_bytes())
    assert weights(joined) == both and not joined.info()["complete"]
