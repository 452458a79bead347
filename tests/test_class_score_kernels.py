"""Long rows of scores, groups by whole numbers, and the curve of the surest rows."""

import tracemalloc

import fourfold as ff
import numpy as np
import pytest
from fourfold._reports.traces import trace


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [64, 65, 71, 79, 80, 81, 200])
def test_ranks_of_long_rows_with_ties(width, dtype, cpu_level):
    truth = np.arange(width).repeat(3)
    logits = np.random.default_rng(width).integers(-20, 0, (len(truth), width)).astype(dtype)
    logits[::3, -1] = 0
    found = ff.ClassScores(truth, logits, logits=True, curves=False)
    own = logits[np.arange(len(truth)), truth][:, None]
    ahead = np.where(np.arange(width) > truth[:, None], logits >= own, logits > own).sum(axis=1)
    for k in range(1, width + 1):
        assert found.score(f"top_{k}_accuracy") == (ahead < k).mean()
    assert found.confusion == ff.Confusion(truth, logits.argmax(axis=1))
    loss = np.log(np.exp(logits, dtype=float).sum(axis=1)) - own[:, 0]
    assert found.score("log_loss") == pytest.approx(loss.mean(), rel=1e-6)


@pytest.mark.parametrize(
    "runs",
    [
        [3, 9, 40, 100, 900, 5],
        [0, -1, -40, -300, 7],
        [2, 30, 10**12, 30, 2],
        [5, 70, None, 5],
        [1.0, 20.0, float("nan"), 1.0],
    ],
)
def test_keys_that_outgrow_the_earlier_ones(runs):
    random, length = np.random.default_rng(0), 1100
    truth, scores = (
        random.integers(0, 2, (len(runs), length)),
        random.normal(size=(len(runs), length)),
    )
    keys = [key for key in runs for _ in range(length)]
    found = ff.Curve(truth.ravel(), scores.ravel(), by={"key": keys})
    known = [key if key == key else None for key in runs]
    assert set(found.groups) == set(known)
    for key in set(known):
        own = [at for at, other in enumerate(known) if other == key]
        assert found.groups[key] == ff.Curve(truth[own].ravel(), scores[own].ravel())


def test_the_surest_rows_start_where_chance_no_longer_rules():
    sure = np.linspace(0.99, 0.6, 600)
    truth = np.arange(600) < 3
    line = trace(ff.ClassScores(truth.astype(int), np.c_[sure, 1 - sure]), "coverage", 1000)
    assert (line.x[0], line.y[0], line.y.min()) == (0.05, 0.9, 0.9)
    assert (line.x[-1], line.y[-1]) == (1, 0.995)
    tied = trace(ff.ClassScores([0, 1], [[0.6, 0.4]] * 2), "coverage", 1000)
    assert (tied.x.tolist(), tied.y.tolist()) == ([0.1, 1], [0.5, 0.5])


def test_shifted_sequences_are_read_in_place():
    random = np.random.default_rng(0)
    logits = random.normal(size=(6, 41, 2000)).astype(np.float16)[:, :-1]
    tokens, options = random.integers(0, 2000, (6, 40)), {"logits": True, "curves": False}
    tokens[:, ::2] = logits.argmax(axis=2)[:, ::2]
    expected = ff.ClassScores(tokens, logits.copy(), **options)
    tracemalloc.start()
    found = ff.ClassScores(tokens, logits, **options), ff.Confusion(tokens, scores=logits)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == (expected, ff.Confusion(tokens, logits.argmax(axis=2)))
    assert peak < logits.nbytes / 2


def test_groups_over_several_pieces_with_rows_left_out():
    random, rows = np.random.default_rng(0), 300_000
    truth, scores = random.integers(0, 2, rows), random.normal(size=rows).astype(np.float32)
    keys = random.integers(0, 3, rows) + 3 * (np.arange(rows) > 200_000)
    scores[random.random(rows) < 0.1] = np.nan
    found = ff.Curve(truth, scores, by={"key": keys}, missing="drop")
    for key, curve in found.groups.items():
        assert curve == ff.Curve(truth[keys == key], scores[keys == key], missing="drop")
