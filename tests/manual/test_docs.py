"""Every example of the manual has a test, and its links and lists are true."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from manual.pages import GUIDE, NOT_RUN, PAGES, blocks, fences, name_of
from support import REPOSITORY, build, promptc, write_files


def test_each_page_with_an_example_has_a_test():
    """That test fails if it leaves an example out, as `conftest.py` says."""
    tests = "".join(
        f.read_text("utf-8") for f in Path(__file__).parent.glob("test_*.py")
    )
    tested = re.findall(r"(?m)^def test_(\w+)\(page[,)]", tests)
    assert sorted(tested) == sorted(name_of(p) for p in [*PAGES, GUIDE] if fences(p))


def test_only_commands_of_the_manual_are_excused():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [start for start in NOT_RUN if f"\n{start}" not in manual] == []


def test_architecture(page, tmp_path):
    source = REPOSITORY / "compiler/promptc"
    pipeline, protocol = page.take("text"), page.take("text")
    layers = re.findall(r"(?:-> |with |_ )([a-z]+)", pipeline)
    assert len(layers) == 7 and all((source / layer).is_dir() for layer in layers)
    runtime = "".join(f.read_text("utf-8") for f in source.glob("runtime/**/*.py"))
    for file in re.findall(r"\w+/[\w.]*|\w+\.py", protocol.replace("I/O", "")):
        assert (source / "runtime/transports" / file).exists()
    for name in re.findall(r"- ([A-Za-z]+) ", protocol.replace("\n", " ")):
        assert re.search(rf"(class|def) {name}\b", runtime)

    write_files(tmp_path, {"specs/joke.prompt.md": "Tell a joke."})
    names = {"path": tmp_path / "specs/joke.prompt.md"}
    exec(page.take("python"), names)  # noqa: S102
    assert names["server"].family("joke")


@pytest.mark.slow
def test_performance(page):
    usage = subprocess.check_output(
        [sys.executable, REPOSITORY / "benchmarks/compare.py", "--help"], text=True
    )
    for command in page.commands():
        page.excuse(command)
        assert set(command.partition("#")[0].split()[2:]) <= {
            *re.split(r"[\s,]+", usage)
        }


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return build(tmp_path_factory.mktemp("manual"), REPOSITORY / "specs/dev-assistant")


def test_a_package_s_own_readme(package, tmp_path):
    (code,) = blocks(package.project / "README.md", "python")
    command = [sys.executable, "-c", code.replace("...", '"a value"')]
    environment = package.environment(PYTHONIOENCODING="utf-8")
    assert b"a value" in subprocess.check_output(command, env=environment, cwd=tmp_path)


def test_each_option_of_a_server_is_described(package):
    usage = subprocess.check_output(
        package.command("--help"), env=package.environment(), text=True
    )
    reference = (REPOSITORY / "docs/reference/commands.md").read_text("utf-8")
    section = reference.partition("## serve")[2].partition("\n## ")[0]
    described = " ".join(re.findall(r"(?m)^\| `(.*?)`", section))
    options = re.compile(r"(?<![\w-])--[a-z-]+").findall
    assert {*options(described), "--help", "--version"} == {*options(usage), "--server"}


def test_the_generated_pages_are_current():
    pages = runpy.run_path(str(REPOSITORY / "docs/generate.py"))["pages"]()
    stale = [path.name for path in pages if path.read_text("utf-8") != pages[path]]
    assert stale == [], "run `make docs`"


def test_the_help_groups_every_command_by_its_job():
    groups = re.findall(r"(?m)^([a-z ]+):\n((?:  .*\n)+)", promptc("--help").stdout)
    listed = {job: re.findall(r"(?m)^  (\w+)", lines) for job, lines in groups}
    assert listed["test a change"] == ["test", "eval", "diff", "ci"]
    modules = (REPOSITORY / "compiler/promptc/cli/commands").glob("[a-z]*.py")
    assert {m.stem.rstrip("_") for m in modules} <= set().union(*listed.values())


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_each_command_that_a_page_shows_has_its_options(file):
    text = file.read_text("utf-8")
    shown = re.findall(r"(?m)(?:`|^|\$ |&& |run: )promptc ([a-z]+)( [^`#\n]*)?", text)
    for command, rest in shown:
        if options := set(re.findall(r"(?<![\w-])--[a-z-]+", rest)):
            known = re.findall(r"--[a-z-]+", promptc(command, "--help").stdout)
            assert options <= set(known), command + rest


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_links_lead_somewhere(file):
    for path, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", file.read_text("utf-8")
    ):
        target = file.parent / path if path else file
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (REPOSITORY / "README.md").read_text("utf-8")
    pages = [page.relative_to(REPOSITORY) for page in REPOSITORY.glob("docs/**/*.md")]
    assert [page for page in pages if f"({page.as_posix()})" not in readme] == []
