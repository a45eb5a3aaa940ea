"""Whatever is wrong with the cache, it only costs time."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from platformdirs import user_cache_path

from promptc.base.files import Memory
from promptc.base.reads import Reads
from promptc.workspace import cache as caching
from support import REPOSITORY, promptc, read_files, write_files

SPEC = '[[prompts]]\nname = "p"\ndescription = "About"\ntemplate = "Hello"\n'


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Of a project in the working folder that has been built once."""
    for variable in ("XDG_CACHE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / "cache"))
    monkeypatch.chdir(write_files(tmp_path / "project", {"specs/p.toml": SPEC}))
    assert promptc("build").status == 0
    return user_cache_path("promptc") / "build-cache"


def each(change):
    def damage(cache):
        files = sorted(cache.iterdir())
        assert files
        for file, data in [(file, file.read_bytes()) for file in files]:
            file.unlink()
            change(file, data)

    return damage


def foreign(cache):
    """The valid files of another project, and of another section, under our names."""
    ours = sorted(cache.iterdir())
    write_files("other", {"p.toml": SPEC.replace("Hello", "Wrong")})
    assert promptc("build", "other", "--out", "elsewhere").status == 0
    for file, theirs in zip(
        ours, sorted(set(cache.iterdir()) - set(ours)), strict=True
    ):
        shutil.copy(theirs, file)


DAMAGE = {
    "deleted": shutil.rmtree,
    "altered": each(lambda f, data: f.write_bytes(data.replace(b"Hello", b"Wrong"))),
    "cut": each(lambda file, data: file.write_bytes(data[:-9])),
    "empty": each(lambda file, data: file.touch()),
    "folders": each(lambda file, data: file.mkdir()),
    "pipes": each(lambda file, data: os.mkfifo(file)),
    "unwritable": lambda cache: (shutil.rmtree(cache), cache.touch()),
    "foreign": foreign,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_bad_cache_changes_no_result(cache, damage):
    DAMAGE[damage](cache)
    for _ in range(2):
        outcome = promptc("build", "--check")
        assert (outcome.stdout, outcome.stderr) == ("generated is up to date\n", "")


def in_a_process(*arguments, before="", **variables):
    """The modules that the command imports."""
    code = (
        f"import sys\n{before}\nfrom promptc.cli.main import run\n"
        "assert run(sys.argv[1:]) == 0\nprint(*sys.modules)"
    )
    command = [sys.executable, "-c", code, *arguments]
    environment = os.environ | variables
    return set(subprocess.check_output(command, text=True, env=environment).split())


def test_a_full_disk_leaves_nothing_in_the_cache(cache):
    shutil.rmtree(cache)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))"
    in_a_process("build", "--check", before=f"sys.dont_write_bytecode = True\n{limit}")
    assert list(cache.iterdir()) == []


@pytest.mark.slow
def test_a_command_imports_only_what_it_needs(cache):
    in_a_process("build")  # this process has another `sys.path`
    resource = 'name = "r"\nuri_template = "a://{b}/{+c}{?d}"\ntemplate = "{{ b }}"'
    spec = f'{SPEC.replace("Hello", "Good day")}[[resources]]\n{resource}'
    write_files("specs", {"p.toml": spec})
    assert not {"black", "mcp", "anyio", "rich"} & in_a_process("build")
    assert b"Good day" in read_files("generated")["prompts/src/prompts/prompts/p.py"]
    unneeded = {"black", "mcp", "filelock", "promptc.targets.python.package"}
    assert not unneeded & in_a_process("check")


@pytest.mark.slow
def test_another_compiler_or_black_starts_afresh(cache, tmp_path):
    long_test = " or ".join(f"v == 'choice {number}'" for number in range(9))
    template = f"{{% if {long_test} %}}Yes{{% endif %}}"
    prompt = {"name": "long", "arguments": [{"name": "v"}], "template": template}
    write_files("specs", {"long.json": json.dumps({"prompts": [prompt]})})
    in_a_process("build")
    assert "black" not in in_a_process("build")
    (tmp_path / "libraries/black-99.1.0.dist-info").mkdir(parents=True)
    modules = in_a_process("build", PYTHONPATH=str(tmp_path / "libraries"))
    assert "black" in modules

    home = shutil.copytree(REPOSITORY / "compiler", tmp_path / "libraries/compiler")
    in_a_process("build", PYTHONPATH=str(home))
    emitter = home / "promptc/targets/python/templates/README.md.jinja"
    emitter.write_text(emitter.read_text().replace("## Run the tests", "## Try it"))
    in_a_process("build", PYTHONPATH=str(home))
    assert b"## Try it" in read_files("generated")["prompts/README.md"]


@pytest.mark.parametrize("limit, value", [("MAX_BYTES", 6_000), ("MAX_FILES", 6)])
def test_the_cache_is_bounded_and_drops_the_oldest(cache, monkeypatch, limit, value):
    monkeypatch.setattr(caching, limit, value)
    oldest = set(cache.iterdir())
    for file in oldest:
        os.utime(file, (1, 1))
    for name in "abcdef":
        write_files(name, {"p.toml": SPEC})
        assert promptc("build", name, "--out", f"{name}-out").status == 0
    files = set(cache.iterdir())
    assert files and files.isdisjoint(oldest)
    assert len(files) <= caching.MAX_FILES
    assert sum(file.stat().st_size for file in files) <= caching.MAX_BYTES


@pytest.mark.slow
def test_builds_at_once_share_it(cache):
    write_files("specs", {f"{n}.toml": SPEC.replace('"p"', f'"{n}"') for n in "abcd"})
    command = [sys.executable, "-m", "promptc", "build", "--out"]
    builds = [subprocess.Popen([*command, out]) for out in ("one", "two", "three")]
    assert [build.wait() for build in builds] == [0, 0, 0]
    assert "black" not in in_a_process("build", "--out", "four")
    assert len({str(read_files(out)) for out in ("one", "two", "three", "four")}) == 1


def test_a_rebuild_appends_what_changed_until_much_is_out_of_date(tmp_path):
    def remembered(texts):
        """The keys that had to be worked out, and the size of the file."""
        reads, worked = Reads(Memory(texts)), []

        def work(key):
            worked.append(key)
            return {"file": reads.read(key), "text": reads.read(key).decode()}

        found = caching.Cache(tmp_path).remember("s", reads, texts, work)
        assert found == {k: {"file": t.encode(), "text": t} for k, t in texts.items()}
        (file,) = tmp_path.iterdir()
        return worked, file.stat().st_size

    texts = {f"{n:02}": "A" * 500 for n in range(20)}
    first = remembered(texts)[1]
    sizes = []
    for letter in "BCDEFGH":
        worked, size = remembered(texts := texts | {"07": letter * 500})
        assert worked == ["07"]
        sizes.append(size)
    assert first < sizes[0] < sizes[4] < first * 1.4
    assert sizes[5] < sizes[0]

    # A record that was cut short costs only its own entries, and only once.
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert [remembered(texts)[0] for _ in range(2)] == [["07"], []]


def test_work_done_ahead_is_not_done_again_and_fails_only_in_its_turn():
    cache, reads, worked = caching.Cache(), Reads(Memory({"a": "4", "b": "0"})), []

    def divided(key):
        worked.append(key)
        return 8 // int(reads.read(key))

    first = cache.remember(
        "first", reads, ["a", "b"], str.upper, ahead=[("next", divided)]
    )
    assert (first, worked) == ({"a": "A", "b": "B"}, ["a", "b"])
    assert (cache.remember("next", reads, ["a"], divided), worked) == (
        {"a": 2},
        ["a", "b"],
    )
    with pytest.raises(ZeroDivisionError):
        cache.remember("next", reads, ["a", "b"], divided)
