"""Workers save time, and change nothing else, whatever becomes of them."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

from support import read_files, write_files

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux has workers"),
]

# In a process of its own, as pytest may have threads.
START = """
import os, signal, sys, threading, time
from promptc.base.progress import unseen
from promptc.base.workers import map_on_cores
os.sched_getaffinity = lambda _: {0, 1, 2}
parent = os.getpid()
def mapped(work, size=60, pause=0.005):
    slow = lambda n: time.sleep(pause) or work(n)
    return map_on_cores(slow, range(size), unseen, "", worth_a_process=10)
"""


def command(code):
    return [sys.executable, "-c", START + textwrap.dedent(code)]


def run(code, **options):
    done = subprocess.run(
        command(code), capture_output=True, text=True, check=False, **options
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_results_keep_their_order_and_come_from_several_processes():
    run("""
        numbers, processes = zip(*mapped(lambda n: (n, os.getpid())))
        assert numbers == tuple(range(60)) and len(set(processes)) > 1
        """)


@pytest.mark.parametrize(
    "fate", ["os.kill(os.getpid(), signal.SIGKILL)", "1 / 0", "sys.exit()", "object()"]
)
def test_what_a_worker_does_not_deliver_is_done_here(fate):
    run(f"""
        work = lambda n: n if os.getpid() == parent else {fate}
        assert mapped(work) == list(range(60))
        """)


def test_the_first_exception_is_the_one_that_is_raised():
    printed = run("""
        try:
            mapped(lambda n: n if n < 45 else {}[n])
        except KeyError as error:
            print(error)
        """)
    assert printed == "45\n"


def test_a_process_with_threads_does_not_fork():
    run("""
        threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        assert set(mapped(lambda n: os.getpid())) == {parent}
        """)


@pytest.mark.parametrize("how", ["Ctrl-C", "killed"])
def test_no_worker_outlives_the_command(how):
    code = """
        # A shell's background job inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            mapped(lambda n: n == 9_990 and os.write(1, b"at work\\n"), 10_000, 0.05)
        except KeyboardInterrupt:
            sys.exit(130)
        """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command(code), start_new_session=True, **pipes) as process:
        assert process.stdout.readline() == b"at work\n"
        if how == "killed":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGINT)
        # The pipes end only when every worker has.
        assert process.communicate(timeout=30)[1] == b""
    assert process.returncode == {"Ctrl-C": 130, "killed": -signal.SIGKILL}[how]


def project(folder):
    files = {"specs/logo.png": b"\x89PNG\r\n\x1a\n"}
    for n in range(300):
        unused = ', { name = "unused" }' * (n % 7 == 0)
        files[f"specs/assets/{n}.txt"] = f"Text {n}: {{{{ x }}}}"
        files[f"specs/{n}.toml"] = (
            f'[[prompts]]\nname = "p{n}"\ndescription = "About"\n'
            f'arguments = [{{ name = "x" }}{unused}]\n'
            f'messages = [{{ text_file = "assets/{n}.txt" }}, {{ image = "logo.png" }}]\n'
        )
    return write_files(folder, files)


def built(folder, before=""):
    code = f"""{before}
import promptc.cli.main
sys.stderr = sys.stdout
assert promptc.cli.main.run(["build"]) == 0"""
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
    printed = run(code, cwd=project(folder), env=environment)
    return printed, read_files(folder / "generated")


def test_a_build_is_the_same_on_one_core_though_workers_saw_other_files(tmp_path):
    alone = built(tmp_path / "one", "os.sched_getaffinity = lambda _: {0}")
    assert alone[0].count("warning[") == 43
    assert built(tmp_path / "many") == alone
    saved_meanwhile = """
from promptc.base.files import Disk
def read(*given, read=Disk.read):
    return read(*given).replace(b"Text", b"Text" if os.getpid() == parent else b"Else")
Disk.read = read"""
    assert built(tmp_path / "saved", saved_meanwhile) == alone
