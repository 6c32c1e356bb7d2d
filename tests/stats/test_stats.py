"""Hold the statistics to scipy."""

import runpy
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from strlib import StrlibError, compare, spearman
from strlib.stats import bootstrap, holm, partial_spearman, rho
from strlib.stats.bootstrap import draw_counts, resampled_correlations
from strlib.stats.recurrence import Recurrence, spearman_influence

calibration = runpy.run_path(Path(__file__).parents[2] / "benchmarks/calibration.py")
values = st.integers(0, 4).map(float) | st.floats(-1e9, 1e9)
tables = st.lists(st.tuples(values, values), min_size=2, max_size=40).map(np.array)


def noisy(n=300, seed=0):
    rng = np.random.default_rng(seed)
    gold = rng.random(n).round(2)
    return gold + rng.normal(0, 0.2, n), gold + rng.normal(0, 0.3, n), gold


@given(tables, st.integers(0, 99))
def test_the_value_and_every_resample_match_scipy(table, seed):
    x, y = table.T
    assume(np.ptp(x) and np.ptp(y))
    assert rho(x, y) == pytest.approx(stats.spearmanr(x, y).statistic, abs=1e-12)
    ours = resampled_correlations([x], y, 10, seed)[0]
    for counts, value in zip(draw_counts(len(x), seed, 0).T, ours, strict=False):
        assert counts.sum() == len(x)
        a, b = x.repeat(counts), y.repeat(counts)
        expected = stats.spearmanr(a, b).statistic if np.ptp(a) and np.ptp(b) else np.nan
        assert value == pytest.approx(expected, abs=1e-12, nan_ok=True)


def test_many_pairs_do_not_overflow():
    a, _, gold = noisy(300_000)
    assert rho(a, gold) == pytest.approx(stats.spearmanr(a, gold).statistic, abs=1e-12)


def test_intervals_agree_with_scipys_paired_bootstrap():
    def correlation(x, y, axis):
        ranks = (stats.rankdata(side, axis=axis) for side in (x, y))
        return stats.pearsonr(*ranks, axis=axis).statistic

    def difference(x, y, z, axis):
        return correlation(x, z, axis) - correlation(y, z, axis)

    a, b, gold = noisy()
    options = {"paired": True, "method": "percentile", "n_resamples": 4000, "random_state": 0}
    for ours, theirs in [
        (spearman(a, gold), stats.bootstrap((a, gold), correlation, **options)),
        (compare(a, b, gold), stats.bootstrap((a, b, gold), difference, **options)),
    ]:
        assert (ours.low, ours.high) == pytest.approx(tuple(theirs.confidence_interval), abs=0.004)


def test_equally_good_systems_differ_about_one_time_in_twenty():
    rng = np.random.default_rng(1)
    p_values = []
    for seed in range(400):
        gold = rng.random(80)
        a, b = gold + rng.normal(0, 0.3, (2, 80))
        p_values.append(compare(a, b, gold, resamples=500, seed=seed).p)
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.08


def test_p_values_at_both_extremes():
    a, _, gold = noisy()
    assert compare(a, 2 * a, gold).p == 1
    assert compare(a, -a, gold, resamples=999).p == 2 / 1000


def test_the_seed_alone_decides(monkeypatch):
    a, _, gold = noisy()
    first = spearman(a, gold)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 7)
    assert spearman(a, gold) == first != spearman(a, gold, seed=1)


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.9, 0.6]) == pytest.approx([0.12, 0.05, 0.12, 1, 1])


def test_many_pairs_are_drawn_evenly_across_stretches(monkeypatch):
    monkeypatch.setattr(bootstrap, "STRETCH", 64)
    counts = np.hstack([draw_counts(150, 0, block) for block in range(1, 60)])
    assert (counts.sum(axis=0) == 150).all()
    assert counts.mean(axis=1) == pytest.approx(1, abs=0.08)
    assert counts[:64].sum(axis=0).var() == pytest.approx(64 * (1 - 64 / 150), rel=0.1)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=4, max_size=12))
def test_a_pairs_influence_is_what_one_more_copy_of_it_adds(rows):
    x, y = np.array(rows, float).T
    assume(np.ptp(x) and np.ptp(y))
    many = [side.repeat(2000) for side in (x, y)]
    added = [rho(np.append(many[0], a), np.append(many[1], b)) - rho(x, y) for a, b in rows]
    assert spearman_influence(x, y) == pytest.approx(np.array(added) * len(many[0]), abs=0.02)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), st.floats(-1, 1)), min_size=2))
def test_the_excess_is_the_sum_over_pairs_that_share_a_sentence(rows):
    first, second, influence = zip(*rows, strict=True)
    shared = [[len({*a[:2]} & {*b[:2]}) for b in rows] for a in rows] * (1 - np.eye(len(rows)))
    groups = max(len(rows) ** 2 / (len(rows) + shared.sum()), 5)
    expected = influence @ (shared > 0) @ influence * groups / (groups - 4)
    found = Recurrence((first, second), len(rows)).excess(np.array([influence]))
    assert found[0, 0] == pytest.approx(expected, abs=1e-9)


def test_recurring_sentences_keep_intervals_and_tests_honest():
    design = calibration["DESIGNS"]["All pairs of 25 sentences"]
    covered, alarms = calibration["recurring"](design, 0.5, 200)
    assert 0.89 < covered < 0.99
    assert alarms < 0.1
    assert calibration["recurring"](design, 0.5, 60, with_texts=False)[0] < 0.85


def test_texts_never_narrow_an_interval_and_distinct_ones_change_nothing():
    a, b, gold = noisy()
    numbers = np.arange(300)
    assert spearman(a, gold, texts=(numbers, numbers + 300)) == spearman(a, gold)
    for groups in (1, 3, 50):
        texts = numbers % groups, numbers + 300
        for find in (compare, partial_spearman):
            plain, told = find(a, b, gold, 500), find(a, b, gold, 500, texts=texts)
            assert (
                told.low
                <= plain.low + 1e-12
                < plain.value
                == told.value
                < plain.high
                <= told.high + 1e-12
            )
    with pytest.raises(StrlibError, match="300 texts in each"):
        spearman(a, gold, texts=(numbers[:5], numbers))


def test_too_few_pairs_get_a_value_and_a_reason():
    gold = np.arange(9)
    alone, paired = spearman(gold**2, gold), compare(gold, gold % 4, gold)
    assert np.isnan([alone.low, alone.high, paired.low, paired.p]).all()
    assert str(alone) == "1.000 (an interval or a test needs at least 10 scored pairs)"
    assert not spearman(np.arange(10) % 7, np.arange(10)).reason


def test_a_constant_resample_is_left_out():
    gold = np.arange(12) == 0  # A third of the resamples miss the one positive pair.
    assert spearman(gold * 2.0, gold).low == pytest.approx(1)


def test_series_in_different_orders_are_refused():
    a, b, gold = map(pd.Series, noisy())
    for call in (
        lambda: spearman(a.sort_values(), gold),
        lambda: rho(a.sort_values(), gold),
        lambda: compare(a, b[::-1], gold.to_numpy()),
        lambda: spearman(a, gold, texts=(a.astype(str)[::-1], b.astype(str))),
    ):
        with pytest.raises(StrlibError, match="same index in different orders"):
            call()
    assert rho(a.set_axis(range(300, 600)), gold) == rho(a, gold)


@pytest.mark.parametrize(
    ("predicted", "gold", "message"),
    [
        ([1, 1, 1], [1, 2, 3], "predicted is constant"),
        ([1, 2, 3], [5, 5, 5], "gold is constant"),
        ([1, 2, 3], [1, np.nan, 3], "gold is missing .* 1 of 3"),
        ([1, 2], [1, 2, 3], "each of 3 pairs"),
        ([], [], "at least 2"),
    ],
)
def test_an_undefined_correlation_says_why(predicted, gold, message):
    with pytest.raises(StrlibError, match=message):
        spearman(predicted, gold)
