"""What is queued when a signal ends the process."""

import json
import os
import signal
import subprocess
import sys

import pytest

from http_support import free_port, listening, message, serving, wait_for
from runtime.experiments.lab import SPEC, printed, script, stored_ids
from support import build

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGHUP")
SLOGAN = "prompts/get", {"name": "slogan"}


@pytest.fixture(autouse=True)
def hangups_not_ignored():
    """A server would inherit the ignored SIGHUP of a test run under nohup."""
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGHUP, before)


def exposure_in(reply):
    return reply["result"]["_meta"]["promptc/exposure"]


def ask(process):
    print(message(*SLOGAN)[1].decode(), file=process.stdin, flush=True)
    return exposure_in(json.loads(process.stdout.readline()))


def over_stdio(package, store, *launcher):
    return subprocess.Popen(
        [*launcher, *package.command("--store", store)],
        env=package.environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["end of input", "SIGTERM", "SIGHUP"])
def test_a_stdio_server_flushes_as_it_ends(package, sqlite, ending):
    with over_stdio(package, sqlite) as process:
        served = ask(process)
        if ending == "end of input":
            process.stdin.close()
        else:
            process.send_signal(signal.Signals[ending])
        assert process.wait(60) == 0
    assert stored_ids(sqlite) == [served]


def test_a_server_under_nohup_outlives_a_hangup(package, sqlite):
    with over_stdio(package, sqlite, "nohup") as process:
        served = [ask(process)]
        process.send_signal(signal.SIGHUP)
        wait_for(lambda: stored_ids(sqlite) == served)
        served.append(ask(process))
    assert stored_ids(sqlite) == sorted(served)


@pytest.mark.slow
def test_an_http_server_flushes_at_a_hangup(package, sqlite):
    with serving(package, "--store", sqlite) as server:
        served = exposure_in(server.call(*SLOGAN).json())
        server.process.send_signal(signal.SIGHUP)
        assert server.process.wait(60) == 0
    assert stored_ids(sqlite) == [served]


@pytest.mark.slow
def test_workers_flush_when_their_terminal_closes(package, sqlite):
    port = free_port()
    command = package.command("--http", port, "--workers", 2, "--store", sqlite)
    leader = "import os, sys; os.setsid(); os.execv(sys.argv[1], sys.argv[1:])"
    command = [sys.executable, "-c", leader, *command]
    with listening(command, port, package.environment()) as server:
        served = exposure_in(server.call(*SLOGAN).json())
        os.killpg(server.process.pid, signal.SIGHUP)
    assert stored_ids(sqlite) == [served]


def test_a_program_with_two_packages_flushes_and_still_dies(package, sqlite, tmp_path):
    stall = build(tmp_path, SPEC.replace('"shop"', '"stall"'))
    code = """
        import signal, stall
        print(shop.slogan().exposure, stall.slogan().exposure)
        shop.configure()
        print(shop.slogan().exposure, flush=True)
        signal.raise_signal(signal.SIGHUP)
    """
    path = os.pathsep.join(str(p.project / "src") for p in (package, stall))
    process = script(package, sqlite, code, STALL_STORE=sqlite, PYTHONPATH=path)
    served = process.communicate(timeout=60)[0].split()
    assert (process.returncode, len(served)) == (-signal.SIGHUP, 3)
    assert stored_ids(sqlite) == sorted(served)


def test_a_program_keeps_its_own_handler(package, sqlite):
    code = """
        import signal
        signal.signal(signal.SIGHUP, lambda *_: print("reloaded"))
        shop.slogan()
        signal.raise_signal(signal.SIGHUP)
    """
    assert printed(script(package, sqlite, code)) == ["reloaded"]
