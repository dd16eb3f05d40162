"""Functions get their own names, whatever built them and whatever happens to their files."""

import os
import re
import shutil

import pytest
from support.harness import PROGRAMS, wait_until
from support.marks import x86_only
from support.names import UNKNOWN, Namer, functions_at, instructions, name_all, tool

FAST = ("-F", "4000")
LIBRARY = ("-shared", "-fPIC")


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("kind", ["-pie", "-no-pie"])
def test_every_linker_gives_the_same_profile(perch, linker, kind):
    program = perch.compile("shares.c", f"-fuse-ld={linker}", kind)
    stacks = perch.record(program, "0.15", flags=FAST).stacks()
    for name, share in (("sixty", 60), ("thirty", 30), ("ten", 10)):
        assert stacks.share("main", "work", name) == pytest.approx(share, abs=6), stacks


@pytest.fixture(scope="module")
def loader(module_perch):
    return module_perch.compile("naming/loader.c")


def plugin(perch, name, *flags, output=None):
    return perch.compile("naming/plugin.c", *LIBRARY, f"-DNAME={name}", *flags,
                         output=output or f"{name}.so")


@pytest.mark.parametrize("linker", ["lld", "mold"])
def test_a_library_whose_offsets_and_addresses_differ(perch, loader, linker):
    library = plugin(perch, "busy", f"-fuse-ld={linker}")
    stacks = perch.record(loader, "load", library, "run", "0.1", flags=FAST).stacks()
    assert stacks.share("main", "run", "busy") > 85, stacks


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
@pytest.mark.parametrize(
    "target",
    [
        "x86_64-linux-gnu",
        "x86_64-linux-gnu -fcf-protection -Wl,-z,now",
        "i386-linux-gnu",
        "i386-linux-gnu -fcf-protection",
        "aarch64-linux-gnu",
        "aarch64-linux-gnu -mbranch-protection=standard",
    ],
)
def test_a_stub_is_named_after_its_target(perch, linker, target):
    flags = (*f"--target={target}".split(), *LIBRARY, "-nostdlib", f"-fuse-ld={linker}")
    flags += ("-Wl,--version-script=exports", "-w")
    (perch.folder / "exports").write_text("{ local: indirect; };")
    library = perch.compile("naming/stubs.c", *flags, compiler="clang")
    listing = tool(perch, "llvm-objdump", "-d", "--disassemble-symbols=call_all", library)
    stubs = [int(at, 16) for at in re.findall(r"\t(?:call[lq]|bl)\t0x(\w+)", listing)][-4:]
    for within in (0, 4):
        answers = name_all(perch, library, [stub + within for stub in stubs])
        assert [answer.function for answer in answers] == [
            "first@plt", "second@plt", "address_taken@plt", "indirect@plt"
        ]


@x86_only
def test_the_stubs_of_a_static_program(perch):
    program = perch.compile("shares.c", "-static")
    names = functions_at(perch, program, instructions(perch, program)[".plt"])
    assert {"strlen@plt", "memcpy@plt"} <= names and all(name.endswith("@plt") for name in names)


class Symbols:
    def __init__(self, perch, *flags):
        self.perch = perch
        self.library = perch.compile("naming/symbols.c", *LIBRARY, *flags, output="symbols.so")
        self.code = instructions(perch, self.library)
        self.starts = {
            line.split()[-1]: int(line.split()[0], 16)
            for line in tool(perch, "nm", "--defined-only", self.library).splitlines()
        }

    def strip(self):
        tool(self.perch, "strip", self.library)

    def names(self, symbol):
        """The names of all instructions from that symbol to the next."""
        (code,) = (code for code in self.code.values() if code[:1] == [self.starts[symbol]])
        return functions_at(self.perch, self.library, code)

    def by_start(self, symbol):
        return {f"symbols.so+{self.starts[symbol]:#x}"}


@x86_only
def test_symbols_without_a_size_swallow_no_neighbour(perch):
    symbols = Symbols(perch)
    for name in ("unsized", "secret_bare", "unsized_with_table", "secret_with_table"):
        assert symbols.names(name) == {name}
    symbols.strip()
    assert symbols.names("unsized") == {"unsized"}
    assert symbols.names("secret_bare") == {UNKNOWN}
    assert symbols.names("unsized_with_table") == {"unsized_with_table"}
    assert symbols.names("secret_with_table") == symbols.by_start("secret_with_table")


@x86_only
def test_nested_symbols_and_labels(perch):
    symbols = Symbols(perch)
    assert symbols.names("inner_range") == {"inner_range"}
    assert symbols.names("outer_range") == symbols.names("a_label") == {"outer_range"}


def test_a_stripped_function_is_named_by_its_start(perch):
    symbols = Symbols(perch)
    symbols.strip()
    assert symbols.names("exported") == {"exported"}
    assert symbols.names("secret_neighbour") == symbols.by_start("secret_neighbour")


def test_a_stripped_program_in_a_recording(perch):
    program = perch.compile("shares.c")
    start = instructions(perch, program)["sixty"][0]
    tool(perch, "strip", program)
    stacks = perch.record(program, "0.15", flags=FAST).stacks()
    assert stacks.share(f"shares+{start:#x}") == pytest.approx(60, abs=6), stacks


@pytest.mark.parametrize("flags", [(), ("-g",)], ids=["symbols", "dwarf"])
def test_aliases_and_folded_twins_have_one_name(perch, flags):
    symbols = Symbols(perch, *flags, "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all",
                      "-Wl,-Bsymbolic")
    assert symbols.starts["twin_a"] == symbols.starts["twin_b"]
    for _ in ("whole", "stripped"):
        answers = name_all(perch, symbols.library, map(symbols.starts.get, ["own", "twin_b"]))
        for answer, name in zip(answers, ["public_name", "twin_a"], strict=True):
            assert {answer.function, *answer.names()} == {name}
        symbols.strip()


def test_the_c_library_goes_by_its_public_names(perch):
    library = tool(perch, "gcc", "-print-file-name=libc.so.6").strip()
    symbols = tool(perch, "nm", "-D", library)
    names = "read write malloc free calloc open fopen printf strtol pthread_create poll".split()
    addresses = [int(re.search(rf"^(\w+) \w {name}@@", symbols, re.M)[1], 16) for name in names]
    alone = shutil.copy(library, perch.folder / "libc.so.6")
    tool(perch, "objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", alone)
    for binary in (library, alone):
        assert [answer.function for answer in name_all(perch, binary, addresses)] == names


@x86_only
def test_a_cold_part(perch):
    symbols = Symbols(perch)
    assert symbols.names("with_cold_part.cold") == {"with_cold_part.cold"}
    symbols.strip()
    assert symbols.names("with_cold_part") == {"with_cold_part"}
    assert symbols.names("with_cold_part.cold") == symbols.by_start("with_cold_part.cold")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_lambdas_and_anonymous_namespaces(perch, compiler):
    program = perch.compile("naming/scopes.cpp", "-g", compiler=compiler)
    recording = perch.record(program, flags=FAST)
    stacks = recording.stacks("--fold-kernel")
    busy = {name for name in stacks.names() if stacks.percent(stacks.ending(name)) > 10}
    lambdas = {name for name in busy if name.endswith("::operator()")}
    assert busy - lambdas == {
        "outer::(anonymous namespace)::Worker::hidden_method",
        "outer::(anonymous namespace)::hidden_function",
        "outer::Box<long>::open",
    }, stacks
    assert len(lambdas) == 2 and all(name.startswith("outer::run") for name in lambdas), stacks
    full_names = recording.stacks("--full-names").names()
    assert "outer::(anonymous namespace)::hidden_function(double)" in full_names


@pytest.mark.parametrize("mangling", [(), ("-Csymbol-mangling-version=v0",)], ids=["legacy", "v0"])
def test_rust_names_over_a_kilobyte(perch, mangling):
    tool(perch, "rustc", "-O", "-g", *mangling, PROGRAMS / "naming" / "long_names.rs")
    assert max(map(len, tool(perch, "nm", "long_names").split())) > 1100
    recording = perch.record("./long_names", flags=FAST)
    hottest = recording.report("--no-inline")["rows"][0]["symbol"]
    assert re.fullmatch(r"<long_names::.*Job<.*> as long_names::Work>::burn", hottest)
    assert recording.stacks().share("long_names::main", hottest, "long_names::scramble") > 30
    full = recording.report("--no-inline", "--full-names")["rows"][0]["symbol"]
    assert full.count("a_module_whose_name_is_long") == 20
    assert bool(re.search("::h[0-9a-f]{16}$", full)) == (not mangling)


def test_the_vdso_is_named(perch):
    recording = perch.record("python3", "-c", "import time\nfor _ in range(1000000): time.time()",
                             flags=FAST)
    names = {row["symbol"] for row in recording.report()["rows"] if row["dso"] == "[vdso]"}
    assert names and all(re.match(r"__(vdso|kernel)_|\[vdso\]\+0x", name) for name in names)


def test_the_kernel_is_named(root_perch):
    stacks = root_perch.record("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=3000").stacks()
    assert stacks.share("read", "vfs_read_[k]") > 70, stacks


CHANGES = {
    "deleted": "rm old.so",
    "replaced": "mv new.so old.so",
    "overwritten": "dd if=new.so of=old.so conv=notrunc status=none",
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("moment", ["before it runs", "after it ran", "after the recording"])
def test_a_changed_library_never_lends_new_names(perch, loader, change, moment):
    """Both have the same code, so the program survives even being overwritten."""
    old = plugin(perch, "old_name", "-g", "-Wl,-Bsymbolic", output="old.so")
    plugin(perch, "new_name", "-g", "-Wl,-Bsymbolic", output="new.so")
    run, shell = ("run", "0.1"), ("shell", CHANGES[change])
    steps = {"before it runs": shell + run, "after it ran": run + shell}.get(moment, run)
    recording = perch.record(loader, "load", old, *steps, flags=FAST)
    if moment == "after the recording":
        tool(perch, "sh", "-c", CHANGES[change])
    stacks = recording.stacks()
    assert "new_name" not in stacks.names()
    if stacks.share("old_name") < 60:
        assert moment != "after the recording" and "old.so" in recording.result.stderr
        assert any(name.startswith("old.so+0x") for name in stacks.names()), stacks


@pytest.mark.parametrize("warmed", [False, True], ids=["unread", "half read"])
def test_a_binary_overwritten_while_it_is_open(perch, warmed):
    old = plugin(perch, "old_name", "-g", output="old.so")
    new = plugin(perch, "new_name", "-g", output="new.so")
    addresses = instructions(perch, old)["old_name"]
    namer = Namer(perch, old)
    if warmed:
        assert namer.ask(addresses[0]).function == "old_name"
    else:
        wait_until(namer.is_waiting, "the binary is open")
    old.write_bytes(new.read_bytes())
    answers, warnings = namer.finish(addresses)
    assert {answer.function for answer in answers} == {"old_name" if warmed else UNKNOWN}
    assert not any(answer.locations for answer in answers)
    assert warnings.count("was overwritten") == 1


def test_libraries_that_share_an_address_each_get_their_own_time(perch, loader):
    steps = ("load", plugin(perch, "earlier"), "run", "0.15", "close")
    steps += ("load", plugin(perch, "later"), "run", "0.05")
    recording = perch.record(loader, *steps, flags=FAST)
    assert len(set(recording.result.stdout.split())) == 1, "they were loaded at different addresses"
    stacks = recording.stacks()
    assert stacks.share("run", "earlier") == pytest.approx(75, abs=6), stacks
    assert stacks.share("run", "later") == pytest.approx(25, abs=6), stacks


def test_a_process_in_other_namespaces_is_named_by_its_own_files(root_perch, loader):
    (root_perch.folder / "lib").mkdir()
    plugin(root_perch, "outside", output="lib/plugin.so")
    plugin(root_perch, "inside")
    script = (
        "mount -t tmpfs none lib; cp inside.so lib/plugin.so; "
        f"exec {loader} load lib/plugin.so run 0.3"
    )
    container = ("unshare", "--mount", "--pid", "--fork", "sh", "-c", script)
    stacks = root_perch.record(*container, flags=FAST).stacks()
    assert stacks.share("main", "run", "inside") > 75 and "outside" not in stacks.names(), stacks


def test_odd_paths_and_thread_names(perch, loader):
    folder, module, thread = "my [odd] (földer) 日本", "a b (deleted) ü.so", "w (1) [é] ;x"
    os.mkdir(perch.folder / folder)
    library = plugin(perch, "busy", "-g", output=f"{folder}/{module}")
    tool(perch, "objcopy", "--only-keep-debug", library, f"{library}.debug")
    tool(perch, "objcopy", "-S", f"--add-gnu-debuglink={library}.debug", library)
    recording = perch.record(loader, "name", thread, "load", library, "run", "0.1", flags=FAST)
    row = recording.report("--sort", "comm,dso,symbol,srcfile")["rows"][0]
    assert (row["comm"], row["dso"], row["symbol"]) == (thread, module, "busy")
    assert row["srcfile"].endswith("plugin.c") and row["self_percent"] > 80
