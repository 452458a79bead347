"""torch tensors, as a training loop holds them."""

import fourfold as ff
import pytest
import reference
import reference_scores
from checks import assert_close, raises_naming

torch = pytest.importorskip("torch")

Y_TRUE, Y_PRED = [0, 1, 1, 0, 1, 1], [0, 1, 0, 1, 1, 1]
# Exact in every float dtype.
SCORES = [0.125, 0.75, 0.375, 0.5, 0.5, 0.875]
FLOATS = [torch.bfloat16, torch.float16, torch.float32, torch.float64]
INTEGERS = [torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS, ids=str)
def test_labels_of_every_dtype(dtype):
    y_true, y_pred = torch.tensor([Y_TRUE, Y_PRED]).to(dtype)
    expected = reference.confusion_matrix(Y_TRUE, Y_PRED)
    assert_close(ff.confusion_matrix(y_true, y_pred), expected)
    assert_close(ff.confusion_matrix(Y_TRUE, y_pred), expected)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_weights_that_require_grad(dtype):
    weights = torch.tensor(SCORES, dtype=dtype, requires_grad=True)
    expected = reference.f1_score(Y_TRUE, Y_PRED, sample_weight=SCORES)
    assert_close(ff.f1_score(Y_TRUE, Y_PRED, sample_weight=weights), expected)
    assert weights.requires_grad


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", ["roc_auc_score", "roc_curve", "log_loss"])
def test_scores_that_require_grad(dtype, name):
    y_score = torch.tensor(SCORES, dtype=dtype, requires_grad=True) * 1
    expected = getattr(reference_scores, name)(Y_TRUE, SCORES)
    assert_close(getattr(ff, name)(torch.tensor(Y_TRUE), y_score), expected)


def test_views():
    table = torch.tensor([[9, 9], *zip(Y_TRUE, Y_PRED, strict=True)])
    expected = reference.confusion_matrix(Y_TRUE, Y_PRED)
    assert_close(ff.confusion_matrix(table[1:, 0], table[1:, 1:]), expected)
    assert ff.accuracy_score(torch.tensor(1).expand(6), Y_TRUE, normalize=False) == 4


def test_transposed_indicators():
    y_true = torch.tensor([Y_TRUE, Y_PRED]).T
    y_pred = torch.tensor([SCORES, SCORES]).T > 0.4
    expected = reference.f1_score(y_true.tolist(), y_pred.tolist(), average=None)
    assert_close(ff.f1_score(y_true, y_pred, average=None), expected)


def test_a_list_of_scalar_tensors():
    assert ff.accuracy_score(list(torch.tensor(Y_TRUE)), Y_PRED, normalize=False) == 4


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_nan_is_named(dtype):
    with raises_naming("y_pred", row=2):
        ff.accuracy_score([0, 1, 1], torch.tensor([0, 1, torch.nan], dtype=dtype))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_gpu_tensors_are_copied_to_the_host():
    y_true, y_pred = torch.tensor([Y_TRUE, Y_PRED], device="cuda")
    assert_close(ff.confusion_matrix(y_true, y_pred), reference.confusion_matrix(Y_TRUE, Y_PRED))
