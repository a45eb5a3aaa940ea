import subprocess
import sys
import textwrap
import time

import pytest
from mcp import MCPError

from http_support import serving
from promptc.runtime.experiments.records import exposure_id
from runtime.experiments.lab import SPEC, execute, measures, printed, script, stored_ids
from support import REPOSITORY, build


def test_a_repeat_counts_once_and_keeps_other_measures(shop, store):
    shop.configure(store=store)
    exposure = shop.pitch(product="tea").exposure
    for _ in range(2):
        shop.record_feedback(exposure, success=False, response_time_ms=0)
        assert measures(store) == [(False, 0, None)]
    shop.record_feedback(exposure, success=True, satisfaction=4.5)
    assert measures(store) == [(True, 0, 4.5)]


@pytest.mark.parametrize(
    "given, complaint",
    [
        ({}, "Give success, response_time_ms or satisfaction"),
        ({"success": "perhaps"}, "'success' takes true or false"),
        ({"satisfaction": 0}, "'satisfaction' takes a number, from 1 to 5"),
        ({"satisfaction": 5.1, "success": True}, "from 1 to 5, but got 5.1"),
        ({"satisfaction": True}, "from 1 to 5"),
        ({"response_time_ms": -1}, "'response_time_ms' takes a number, from 0"),
        ({"response_time_ms": float("nan")}, "but got nan"),
        ({"response_time_ms": 10**400}, "a huge number"),
    ],
)
def test_bad_values_are_refused(shop, sqlite, given, complaint):
    shop.configure(store=sqlite)
    exposure = shop.pitch(product="tea").exposure
    with pytest.raises(shop.PromptError, match=complaint):
        shop.record_feedback(exposure, **given)
    shop.configure(store="off")
    assert measures(sqlite) == [(None, None, None)]


def test_invented_ids_are_refused(shop, recorder, store):
    shop.configure(store=store)
    real = shop.pitch(product="tea").exposure
    shop.record_feedback(real, success=False)
    recorder.PATIENCE_SECONDS = 0.2
    mistyped = real[:20] + ("1" if real[20] == "0" else "0") + real[21:]
    well_formed = [exposure_id(int(time.time() * 1000)), exposure_id(1)]
    for invented in ("", 7, "abc", "0" * 32, mistyped, *well_formed):
        with pytest.raises(shop.ArgumentError, match="exposure"):
            shop.record_feedback(invented, success=True)
    assert measures(store) == [(False, None, None)]


def test_another_server_s_id_is_refused(shop, recorder, sqlite, tmp_path):
    with build(tmp_path, SPEC.replace('"shop"', '"stall"')).imported() as stall:
        stall.configure(store=sqlite)
        exposure = stall.pitch(product="tea").exposure
        stall.configure(store="off")
    recorder.PATIENCE_SECONDS = 0.1
    shop.configure(store=sqlite)
    with pytest.raises(shop.ArgumentError, match="There is no exposure"):
        shop.record_feedback(exposure, success=True)


def test_feedback_is_not_acknowledged_while_recording_is_off(shop):
    with pytest.raises(shop.PromptError, match="recording is off"):
        shop.record_feedback(exposure_id(1), success=True)


@pytest.mark.slow
def test_feedback_reaches_another_replica_straight_afterwards(package, store):
    request = {"name": "pitch", "arguments": {"product": "tea"}}
    with (
        serving(package, "--store", store) as one,
        serving(package, "--store", store) as other,
    ):
        served = []
        for rating in (1, 2, 3):
            meta = one.call("prompts/get", request).json()["result"]["_meta"]
            served.append(meta["promptc/exposure"])
            given = {"exposure": served[-1], "satisfaction": rating}
            call = {"name": "record_feedback", "arguments": given}
            reply = other.call("tools/call", call).json()["result"]
            assert reply["content"][0]["text"] == "Recorded."
            assert (None, None, rating) in measures(store)
        meta = one.call("prompts/get", request).json()["result"]["_meta"]
    assert stored_ids(store) == sorted([*served, meta["promptc/exposure"]])


@pytest.mark.slow
@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_the_loop_through_the_official_client(package, shop, sqlite, mode):
    async with package.client(
        "--store", sqlite, "--subject", "ann", mode=mode
    ) as client:

        async def get(**meta):
            meta = {f"promptc/{key}": value for key, value in meta.items()}
            return (await client.get_prompt("slogan", meta=meta)).meta

        assert [t.name for t in (await client.list_tools()).tools] == [
            "record_feedback"
        ]
        for name in ("ann", *"bcdefghij"):
            meta = await get(subject=name)
            assert meta["promptc/variant"] == shop.slogan(subject=name).variant
        exposure = (await get())["promptc/exposure"]
        forced = await get(variant="c")
        assert forced["promptc/variant"] == "c" and "promptc/exposure" not in forced
        for bad in ({"variant": "d"}, {"variant": 1}, {"subject": ["ann"]}):
            with pytest.raises(MCPError) as raised:
                await get(**bad)
            assert raised.value.code == -32602
        given = {"exposure": exposure, "success": True}
        refused = await client.call_tool("record_feedback", {**given, "rating": 3})
        assert refused.is_error and "no argument 'rating'" in refused.content[0].text
        no_id = await client.call_tool("record_feedback", {**given, "exposure": None})
        assert no_id.is_error and "'exposure' is required" in no_id.content[0].text
        assert not (await client.call_tool("record_feedback", given)).is_error
    counts = "count(*), count(DISTINCT subject), count(success)"
    assert execute(sqlite, f"SELECT {counts} FROM promptc_exposures") == [(11, 10, 1)]


def test_a_result_without_an_exposure_takes_feedback(tmp_path, sqlite):
    ended = '[[prompts]]\nname = "ended"\ntemplate = "The winner"\n'
    package = build(tmp_path, SPEC + ended)
    code = """
        for result in (shop.slogan(variant="b"), shop.pitch(product="x", mode="fixed"), shop.ended()):
            shop.record_feedback(result.exposure, success=True)
        shop.configure(store="off")
        shop.record_feedback(shop.slogan().exposure, success=True)
        try:
            shop.record_feedback(None, satisfaction=6)
        except shop.ArgumentError:
            print("refused")
    """
    assert printed(script(package, sqlite, code)) == ["refused"]
    assert stored_ids(sqlite) == []

    program = f"import shop\n{textwrap.dedent(code)}"
    mypy = [sys.executable, "-m", "mypy", "--strict", "--config-file=", "-c", program]
    environment = package.environment(MYPYPATH=str(package.project / "src"))
    checked = subprocess.run(
        mypy,
        env=environment,
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
        check=False,
    )
    assert checked.returncode == 0, checked.stdout + checked.stderr
