"""The manual is true: its commands run, its options exist and its links lead somewhere."""

import os
import re

import pytest
from support import manual, tables
from support.harness import ROOT
from support.stage import Stage, rewrite, set_stage

# Paths in examples, and options of other programs.
MADE_UP = {"app/src/parse.c", "src/parse.c", "build/app/src/parse.c"}
FOREIGN = set("""
    --cap-add --gc-sections --icf --perf-basic-prof --perf-prof --interpreted-frames-native-stack
""".split())

each_page = pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.stem)


def runnable(page):
    blocks = manual.blocks(page.read_text())
    return [block.text for block in blocks if block.language == "sh" and not block.reason]


@pytest.fixture(scope="module")
def template(module_perch):
    set_stage(module_perch)
    return module_perch


@pytest.fixture
def stage(perch, template, request):
    return Stage(perch, template, request.getfixturevalue("cgroup") if os.geteuid() == 0 else None)


@pytest.mark.parametrize("page", filter(runnable, manual.PAGES), ids=lambda page: page.stem)
def test_its_commands_run(stage, page):
    blocks = runnable(page)
    allowed = [text for text in blocks if os.geteuid() == 0 or "sudo " not in text]
    for text in allowed:
        stage.run(text)
    if allowed != blocks:
        pytest.skip("the blocks with sudo need root; the others ran")


def test_a_wrong_command_fails(stage):
    with pytest.raises(AssertionError, match="unknown option --nonsense"):
        stage.run("perch report --nonsense | cat\nperch report\n")


@pytest.mark.parametrize("shown, run", [
    ("sudo perch top  # all", "sudo perch top --duration 0.2 -G box # all"),
    ("perch record -a -- sleep 10", "perch record -G box -a -- sleep 0.2 "),
    ("perch stat -p postgres > log", "perch stat --duration 0.2 -p 7 > log"),
    ("perch record -G other --duration 9", "perch record -G box --duration 0.2 "),
])
def test_commands_reach_only_the_stage(shown, run):
    assert rewrite(shown, "7", "box") == run


@each_page
def test_a_shown_command_is_run_or_has_a_reason(page):
    for block in manual.blocks(page.read_text()):
        is_command = re.search(r"^\s*(\$ |> )?(sudo )?(\S*perch(\.exe)?|make) [a-z-]+( |$)",
                               block.text, re.M)
        assert block.language == "sh" or block.reason or not is_command, block.text
        for name in re.findall(r"test_\w+\.py", block.reason or ""):
            assert (ROOT / "tests" / "commands" / name).exists()


@each_page
def test_its_links_lead_somewhere(page):
    for link in manual.links(page.read_text()):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not anchor or anchor in manual.anchors(target.read_text()), link


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in manual.links(manual.PAGES[0].read_text())}
    assert set(manual.PAGES[1:]) - linked == set()


@each_page
def test_the_files_that_it_names_exist(page):
    folders = "|".join(path.name for path in ROOT.iterdir() if path.name != "build")
    for span in manual.spans(page.read_text()):
        if re.fullmatch(rf"({folders})/[\w./-]+|[a-z]+/[\w/]+\.[ch]", span):
            places = (ROOT, ROOT / "src", ROOT / "firmware")
            assert any((place / span).exists() for place in places) or span in MADE_UP, span


@each_page
def test_its_options_exist(page):
    text = page.read_text()
    unrun = "".join(block.text for block in manual.blocks(text) if block.reason).splitlines()
    for span in manual.spans(text) + unrun:
        call = re.search(r"(\bperch(?:\.exe)? |^(?!perch))([a-z]+)\b(.*?)(?: -- | [|#]|$)", span)
        if call and call[2] in tables.commands():
            for option in re.findall(tables.OPTION, call[3]):
                assert tables.knows(call[2], option), span
        elif call and call[1]:
            assert call[2] == "help", span
        elif span.startswith("--") and span not in unrun:
            for option in set(re.findall(tables.OPTION, span)) - FOREIGN:
                assert any(tables.knows(name, option) for name in tables.commands()), span
