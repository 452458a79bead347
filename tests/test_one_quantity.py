"""What is one quantity gets one answer, however it is asked for."""

import fourfold as ff
import numpy as np
import pytest
from checks import assert_close
from hypothesis import given
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("ignore::fourfold.UndefinedMetricWarning")

DTYPES = st.sampled_from([np.float16, np.float32, np.float64])
HUNDREDTHS = st.integers(0, 100).map(lambda whole: whole / 100)


@given(DTYPES, st.lists(HUNDREDTHS, min_size=1), st.sampled_from([None, 2, 4, 9]), st.data())
def test_a_threshold_flags_what_numpy_flags(dtype, values, digits, data):
    scores, threshold = np.array(values, dtype), data.draw(st.sampled_from(values) | HUNDREDTHS)
    curve = ff.Curve(np.ones(len(scores)), scores, score_digits=digits, by=np.zeros(len(scores)))
    for each in (curve, ff.Curve.from_json(curve.to_json()), curve.groups[0], sum([curve])):
        assert each.at(threshold).tp[1] == (scores >= threshold).sum()
    if digits is None:
        exact = np.float64(threshold)
        assert curve.at(exact).tp[1] == (scores >= exact).sum()


@given(st.lists(DTYPES, min_size=1, max_size=3))
def test_batches_count_as_their_concatenation(dtypes):
    batches = [np.array([0, 0.1, 0.7, 1], dtype) for dtype in dtypes]
    truth, scores = [1, 0, 1, 0] * len(batches), np.concatenate(batches)
    curve = sum(ff.Curve(truth[:4], batch, missing="drop") for batch in batches)
    curve.update([1], [None])
    assert curve.at(0.7).matrix()[:, 1].sum() == (scores >= 0.7).sum()
    expected = ff.log_loss(truth, scores)
    assert_close(curve.score("log_loss"), expected)
    assert_close(curve.table("log_loss")["log_loss"], [expected])
    assert_close(ff.compare(truth, scores, scores, metric="log_loss", resamples=100).a, expected)


def test_a_calibration_bin_holds_its_lower_edge_in_float32():
    assert ff.Curve([1], np.array([0.7], np.float32)).calibration()["low"].tolist() == [0.7]


RIGHT = ["accuracy", "f1_micro", "precision_micro", "recall_micro", "recall_weighted"]
WRONG = ["zero_one_loss", "hamming_loss", "fnr_micro", "fnr_weighted"]


@pytest.mark.parametrize("classes", [2, 30])
def test_the_names_of_accuracy_share_an_interval_and_a_test(classes):
    random = np.random.default_rng(0)
    truth = random.integers(0, classes, 200)
    a, b = (np.where(random.random(200) < share, truth, 0) for share in (0.7, 0.8))
    state = ff.Confusion(truth, a)
    interval, test = state.interval("accuracy"), ff.compare(truth, a, b)
    forms = dict.fromkeys(RIGHT + ["specificity_micro", "npv_micro"] * (classes == 2), (0, 1))
    forms |= dict.fromkeys(WRONG, (1, -1)) | {f"neg_{name}": (-1, 1) for name in WRONG}
    for name, (offset, sign) in forms.items():
        own, own_test = state.interval(name), ff.compare(truth, a, b, metric=name)
        assert (own.method, own_test.method, own_test.p_value) == (
            "wilson",
            "mcnemar",
            test.p_value,
        )
        assert_close(own[1:3], tuple(sorted(offset + sign * end for end in interval[1:3])))
        assert_close(own_test[3:5], tuple(sorted(sign * end for end in test[3:5])))


def test_balanced_accuracy_is_the_mean_recall():
    truth = np.arange(400) % 20
    state = ff.Confusion(truth, np.where(np.arange(400) % 7, truth, 0))
    assert state.interval("recall_macro") == pytest.approx(state.interval("balanced_accuracy"))
