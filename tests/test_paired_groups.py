"""Testing all groups at once gives what testing each group's own rows does."""

import pickle

import fourfold as ff
import numpy as np
import pytest

ROWS, GROUPS = 1500, 6
RANDOM = np.random.default_rng(0)
GROUP = RANDOM.integers(GROUPS, size=ROWS)
GROUP[0] = GROUPS  # Too small for most tests.
# Some groups lack the highest classes.
TRUTH = RANDOM.integers(2 + GROUP % 3)
LABELS = [np.where(RANDOM.random(ROWS) < right, TRUTH, 1 - TRUTH % 2) for right in (0.7, 0.8)]
SCORES = [0.2 * (TRUTH == 1) + 0.8 * RANDOM.random(ROWS) for _ in range(2)]
BESIDE = {
    "rows": {},
    "weights": {"sample_weight": RANDOM.random(ROWS) + (TRUTH != 1)},
    "clusters": {"cluster": RANDOM.integers(40, size=ROWS)},
}


@pytest.mark.parametrize("beside", BESIDE)
@pytest.mark.parametrize(
    ("metric", "options"),
    [
        ("accuracy", {}),
        ("f1_macro", {}),
        ("recall_micro", {"labels": [1, 0]}),
        ("precision", {"pos_label": 1}),
        ("roc_auc", {}),
        ("average_precision", {}),
        ("neg_log_loss", {}),
    ],
)
def test_each_line_of_a_table_is_that_group_alone(metric, options, beside, threads):
    are_scores = metric in ("roc_auc", "average_precision", "neg_log_loss")
    truth, (a, b) = (TRUTH == 1, SCORES) if are_scores else (TRUTH, LABELS)
    models = {"scores" if are_scores else "y_pred": {"a": a, "b": b}}
    table = ff.Paired(truth, **models, by=GROUP, **BESIDE[beside]).table(metric, **options)
    for group in range(GROUPS):
        own = group == GROUP
        more = {name: column[own] for name, column in BESIDE[beside].items()}
        alone = ff.compare(truth[own], a[own], b[own], metric=metric, **options, **more)
        line = [table[name][group] for name in ("change", "low", "high")]
        assert line == pytest.approx([alone.difference, alone.low, alone.high], rel=1e-9, abs=1e-12)
    if are_scores or beside == "clusters":
        assert np.isnan(table["low"][GROUPS])


@pytest.mark.parametrize("beside", BESIDE)
def test_a_pickle_keeps_the_rows_as_they_came_and_json_sorts_them(beside):
    def paired(rows):
        more = {name: column[rows] for name, column in BESIDE[beside].items()}
        scores = {"a": SCORES[0][rows], "b": SCORES[1][rows]}
        return ff.Paired(TRUTH[rows] == 1, scores=scores, by=GROUP[rows], **more)

    forwards, backwards = paired(slice(None)), paired(slice(None, None, -1))
    restored = pickle.loads(pickle.dumps(forwards))
    assert restored.compare("roc_auc") == forwards.compare("roc_auc")
    assert restored == backwards and restored.to_json() == backwards.to_json()
