"""make install and make package: what they hold works when moved, and without the checkout."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from support import tables
from support.harness import PERCH, ROOT, output_of
from support.marks import BPF_SAMPLER

HIDE_CHECKOUT = ["sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', ROOT]


def make(*words):
    """With the build as it stands."""
    output_of("make", "-C", ROOT, "--old-file=all", *words, env={**os.environ, "MAKEFLAGS": ""})


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def installed(module_perch):
    stage = module_perch.folder / "stage"
    make("install", "PREFIX=/opt/my tools", f"DESTDIR={stage}")
    assert {path.parts[:2] for path in files_in(stage)} == {("opt", "my tools")}
    return (stage / "opt" / "my tools").rename(module_perch.folder / "moved")


@pytest.fixture(scope="module")
def package(module_perch):
    return Path(output_of(ROOT / "scripts/package", PERCH.parent, module_perch.folder).strip())


@pytest.fixture(scope="module")
def unpacked(package):
    output_of("dpkg-deb", "--extract", package, package.parent / "unpacked")
    return package.parent / "unpacked" / "usr"


@pytest.fixture(scope="module")
def shares(module_perch):
    return module_perch.compile("shares.c")


@pytest.fixture(scope="module")
def without_checkout():
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if subprocess.run([*unshare, *HIDE_CHECKOUT, "test", "!", "-e", PERCH]).returncode:
        pytest.skip("needs a private mount, to hide the checkout")
    return [*unshare, *HIDE_CHECKOUT]


@pytest.mark.parametrize("sampler", [BPF_SAMPLER, "perf", "signal", "ptrace"])
@pytest.mark.parametrize("prefix", ["installed", "unpacked"])
def test_it_profiles_by_itself(perch, request, shares, without_checkout, prefix, sampler):
    perch.program = request.getfixturevalue(prefix) / "bin" / "perch"
    recording = perch.record(shares, 0.3, flags=["--sampler", sampler], under=without_checkout)
    assert recording.info()["sampler"] == sampler
    assert recording.stacks().whole().share("main", "work", "sixty") == pytest.approx(60, abs=20)
    perch.run("flame", under=without_checkout)
    assert "<script" in (perch.folder / "flame.html").read_text()


def test_uninstalling_leaves_only_what_was_there(perch):
    (perch.folder / "bin").mkdir()
    (perch.folder / "bin" / "other").touch()
    make("install", f"PREFIX={perch.folder}")
    assert Path("share/man/man1/perch.1") in files_in(perch.folder)
    make("uninstall", f"PREFIX={perch.folder}")
    assert files_in(perch.folder) == {Path("bin/other")}


def sources():
    return [path.read_text() for path in (ROOT / "src").rglob("*.[ch]")]


def field(package, name):
    """The packages in it, less the ending that newer releases gave many of them."""
    entries = output_of("dpkg-deb", "--field", package, name).split(", ")
    return {entry.split()[0].removesuffix("t64") for entry in entries}


def test_the_package_names_the_libraries_that_are_linked_and_loaded(package):
    version = tables.output_of("--version").split()[1]
    architecture = output_of("dpkg", "--print-architecture").strip()
    assert package.name == f"perch_{version}_{architecture}.deb"
    assert {"libc6", "libdw1", "libelf1", "zlib1g"} <= field(package, "Depends")
    calls = r'library_load\([^,]+,\s*"([\w.+-]+)"'
    loaded = {name for text in sources() for name in re.findall(calls, text) if "lib" in name}
    assert "libncursesw6" in loaded
    assert loaded <= field(package, "Recommends")
    assert any(name.startswith("libcapstone") for name in field(package, "Recommends"))


def test_the_package_belongs_to_root_and_has_the_licence(package, unpacked):
    rows = [line.split() for line in output_of("dpkg-deb", "--contents", package).splitlines()]
    assert {row[1] for row in rows} == {"root/root"}
    assert {row[0] for row in rows} == {"drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx"}
    copyright = (unpacked / "share/doc/perch/copyright").read_text()
    assert (ROOT / "LICENSE").read_text() in copyright and "libiberty" in copyright
    assert (unpacked / "share/zsh/vendor-completions/_perch").exists()


def manual(prefix, page):
    """Found through PATH alone, as after any installation."""
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "LANG": "C.UTF-8", "MANWIDTH": "100"}
    result = subprocess.run(["man", "--warnings=w", page], env=env, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_the_manual_pages_have_all_that_the_help_has(installed):
    overview = manual(installed, "perch")
    assert len(tables.commands()) >= 14
    for command in tables.commands():
        assert f"perch-{command}(1)" in overview
        page = manual(installed, f"perch-{command}")
        words = set(re.findall(r"[^\s:,]+", tables.output_of("help", command)))
        assert words - set(re.findall(r"[^\s:,]+", page)) <= {"usage", "Options"}


def test_the_packaged_manual_opens(unpacked):
    assert "--duration SECONDS" in manual(unpacked, "perch-record")


def test_the_manual_names_every_variable_of_perch(installed):
    variables = set(re.findall(r'"(PERCH_[A-Z_]+)"', "".join(sources())))
    overview = manual(installed, "perch")
    assert "PERCH_PAGER" in variables
    assert [name for name in variables if name not in overview] == []
