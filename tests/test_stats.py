"""Hold the statistics to scipy."""

import numba
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from strlib import StrlibError, compare, spearman
from strlib.stats import compare_all, holm, rho
from strlib.stats.bootstrap import draw_counts, resampled_correlations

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
        expected = stats.spearmanr(a, b).statistic if np.ptp(a) and np.ptp(b) else 0
        assert value == pytest.approx(expected, abs=1e-12)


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
    options = {"paired": True, "method": "percentile", "n_resamples": 4000, "rng": 0}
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


def test_a_table_corrects_p_but_not_intervals():
    a, b, gold = noisy()
    table = compare_all({"b": b, "a": a, "reversed": -a}, gold).set_index("name")
    alone = compare(b, a, gold)
    assert table.loc["a", "difference"] == 0
    assert table.loc["b", "difference_low"] == alone.low
    assert table.loc["reversed", "p"] == 2 * compare(-a, a, gold).p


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
