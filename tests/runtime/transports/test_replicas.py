import json
import subprocess
import sys

import pytest

from http_support import needed

pytestmark = pytest.mark.slow
from support import REPOSITORY


def test_replicas_behind_nginx_agree_and_lose_nothing_when_one_stops():
    needed("nginx")
    script = REPOSITORY / "benchmarks/replicas.py"
    output = subprocess.check_output(
        [sys.executable, script, "--requests=1000"], timeout=300
    )
    graceful, killed = map(json.loads, output.splitlines())
    for run in (graceful, killed):
        assert (run["requests"], run["lost"], run["different"]) == (1000, 0, 0)
        assert 0 < run["by the stopped"] < run["by the other"]
    assert graceful["cut short"] == 0 and killed["cut short"] <= 1
