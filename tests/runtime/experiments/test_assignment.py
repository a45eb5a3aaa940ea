from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from promptc.runtime.core.options import Options
from promptc.runtime.core.prompt import Prompt
from promptc.runtime.experiments.experiment import Experiment, Variant
from promptc.runtime.experiments.feature import Experiments
from runtime.experiments.lab import printed, script, specs_of, stored_ids
from support import promptc, read_files, write_files


def assignments(weights, subjects, prompt="pitch", version="1.0.0"):
    experiments = Experiments("shop")
    experiments.start(Options(record=False))
    variants = [Variant(name, weight=w, digest="") for name, w in weights.items()]
    experiment = Experiment(experiments, Prompt(prompt, version), variants)
    return [experiment.assign(None, f"user-{n}").variant for n in range(subjects)]


def test_the_split_of_100_000_subjects_is_within_a_point(shop):
    counts = Counter(shop.slogan(subject=f"user-{n}").variant for n in range(100_000))
    assert counts == pytest.approx({"a": 70_000, "b": 20_000, "c": 10_000}, abs=1000)


def test_no_release_reassigns_subjects():
    pinned = "aababaaaacbaaababaabaaaaaaaaaaaaaaaaaabb"
    assert "".join(assignments({"a": 70, "b": 20, "c": 10}, 40)) == pinned


def test_processes_agree(package):
    code = """
        for n in range(40):
            print(shop.slogan(subject=str(n)).variant, shop.pitch(product=str(n)).variant)
    """
    one, other = [script(package, "off", code, PYTHONHASHSEED=s) for s in "12"]
    first = printed(one)
    assert first == printed(other)
    assert set(first) == {"a", "b", "c", "plain", "loud"}


@given(st.lists(st.integers(1, 100), min_size=2, max_size=5), st.integers(0, 100))
def test_changing_one_weight_moves_only_those_who_must_move(weights, new):
    before = dict(zip("abcde", weights))
    pairs = zip(assignments(before, 60), assignments({**before, "a": new}, 60))
    for old, now in pairs:
        assert old == now or (now if new > before["a"] else old) == "a"
        assert new or now != "a"


def test_a_shift_of_ten_points_moves_a_tenth():
    before = assignments({"a": 50, "b": 50}, 10_000)
    after = assignments({"a": 40, "b": 60}, 10_000)
    moves = Counter(pair for pair in zip(before, after) if pair[0] != pair[1])
    assert moves == pytest.approx({("a", "b"): 1000}, abs=100)


def test_order_scale_and_version_change_nothing():
    reordered = assignments({"b": 0.25, "a": 0.75}, 500, version="2.0.0")
    assert assignments({"a": 3, "b": 1}, 500) == reordered


def test_prompts_are_assigned_independently():
    one, other = (assignments({"a": 1, "b": 1}, 4000, prompt) for prompt in "xy")
    assert sum(map(str.__eq__, one, other)) == pytest.approx(2000, abs=120)


def test_a_subject_keeps_its_variant_whatever_the_arguments(shop):
    for subject in ("ann", "李", "\ud800"):
        results = [shop.pitch(product=str(n), subject=subject) for n in range(20)]
        assert len({result.variant for result in results}) == 1


def test_a_call_s_subject_comes_before_the_configured_one(shop):
    own = {name: shop.slogan(subject=name).variant for name in map(str, range(30))}
    for name, variant in own.items():
        shop.configure(subject=name, store="off")
        assert shop.slogan().variant == shop.slogan(subject=" ").variant == variant
        assert shop.slogan(subject="0").variant == own["0"]


def test_forced_fixed_and_replaced_requests_are_no_exposures(shop, sqlite):
    shop.configure(store=sqlite)
    results = [
        shop.pitch(product="tea", variant="loud"),
        shop.pitch(product="tea", mode="fixed"),
        shop.pitch(product="tea", mode="replaced"),
    ]
    assert [(r.text, r.variant, r.exposure) for r in results] == [
        ("SELL tea!", "loud", None),
        ("Fixed.", None, None),
        ("Replaced.", None, None),
    ]
    counted = shop.pitch(product="tea")
    shop.configure(store="off")
    assert stored_ids(sqlite) == [counted.exposure]


@pytest.mark.parametrize("mode", ["usual", "fixed", "replaced"])
def test_bad_variants_and_subjects_are_named_whatever_answers(package, shop, mode):
    with pytest.raises(shop.PromptError, match="no variant 'lod'.*plain or loud"):
        shop.pitch(product="tea", mode=mode, variant="lod")
    with pytest.raises(shop.PromptError, match="subject must be text, but is 7"):
        shop.pitch(product="tea", mode=mode, subject=7)
    given = ["pitch", "product=tea", f"mode={mode}", "--variant"]
    assert promptc("render", specs_of(package), *given, "loud").status == 0
    assert (
        "no variant 'lod'" in promptc("render", specs_of(package), *given, "lod").stderr
    )


def test_test_and_render_record_nothing(package, tmp_path, monkeypatch):
    specs = write_files(tmp_path / "specs", read_files(specs_of(package)))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert promptc("test", specs, "--update").status == 0
    monkeypatch.setenv("SHOP_STORE", str(tmp_path / "store.db"))
    assert "tea" in promptc("render", specs, "pitch", "product=tea").stdout
    assert [path.name for path in tmp_path.iterdir()] == ["specs"]
    goldens = b"".join(read_files(specs / "snapshots").values())
    assert b"Sell tea." in goldens and b"SELL tea!" in goldens
