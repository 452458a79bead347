"""Seeded inputs. Each builder takes the number of rows first and returns a tuple of columns."""

from itertools import cycle

import numpy as np

ACCURACY = 0.85
CLASS_NAMES = np.array(
    [
        "account access", "billing", "bug", "cancellation", "complaint",
        "data export", "delivery delay", "feature request", "fraud", "invoice",
        "legal", "onboarding", "other", "password reset", "payment declined",
        "privacy", "refund", "sales", "spam", "subscription upgrade",
    ]
)  # fmt: skip


def _random(purpose):
    """A stream for each purpose, so that columns built apart are independent."""
    return np.random.default_rng(list(purpose.encode()))


def _truth(rows, classes, skew=0.0):
    """Class k is drawn in proportion to (k + 1) ** -skew."""
    if not skew:
        return _random("truth").integers(classes, size=rows)
    shares = np.arange(1, classes + 1) ** -float(skew)
    return _random("truth").choice(classes, size=rows, p=shares / shares.sum())


def labels(rows, classes=2, dtype=np.int64, skew=0.0, accuracy=ACCURACY):
    random = _random("predictions")
    y_true = _truth(rows, classes, skew)
    y_pred = y_true.copy()
    wrong = np.flatnonzero(random.random(rows) >= accuracy)
    y_pred[wrong] = (y_true[wrong] + random.integers(1, classes, size=len(wrong))) % classes
    return y_true.astype(dtype, copy=False), y_pred.astype(dtype, copy=False)


def text_labels(rows, classes=20):
    return tuple(CLASS_NAMES[codes] for codes in labels(rows, classes))


def weights(rows):
    return _random("weights").uniform(0.5, 2.0, size=rows)


def groups(rows, count):
    return _random("groups").integers(count, size=rows)


def masks(rows, classes=21, side=512, blobs=8):
    """Flattened images of ellipses on a background, predicted a little off or as another class."""
    random = _random("masks")
    y_true, y_pred = np.zeros((2, max(rows // side**2, 8), side, side), dtype=np.uint8)
    blob_labels = cycle(range(1, classes))
    down, across = np.ogrid[:side, :side]

    def paint(image, centre, radii, label):
        inside = ((down - centre[0]) / radii[0]) ** 2 < 1 - ((across - centre[1]) / radii[1]) ** 2
        image[inside] = label

    for true_image, predicted_image in zip(y_true, y_pred, strict=True):
        for _ in range(blobs):
            centre, radii = random.uniform(0, side, 2), random.uniform(0.05, 0.3, 2) * side
            label, other = next(blob_labels), random.integers(1, classes)
            paint(true_image, centre, radii, label)
            centre, radii = random.normal(centre, side / 80), random.normal(radii, radii / 20)
            paint(predicted_image, centre, radii, label if random.random() < 0.9 else other)
    return y_true.ravel(), y_pred.ravel()


def mask_logits(rows, classes=21, side=256):
    """Masks shaped (image, y, x) and logits shaped (image, class, y, x)."""
    y_true, y_pred = (mask.reshape(-1, side, side) for mask in masks(rows, classes, side))
    logits = _random("logits").standard_normal((len(y_true), classes, side, side), np.float32)
    logits += np.float32(5) * (y_pred[:, None] == np.arange(classes)[:, None, None])
    return y_true.astype(np.int64), logits


def indicators(rows, tags=100, density=0.1):
    """Dense multilabel data. Predictions miss some tags and add about as many."""
    random = _random("indicators")
    y_true = random.random((rows, tags), np.float32) < density
    chance = np.where(y_true, ACCURACY, (1 - ACCURACY) * density / (1 - density))
    y_pred = random.random((rows, tags), np.float32) < chance
    return y_true.astype(np.int8), y_pred.astype(np.int8)


def sparse_indicators(rows, tags=50_000, per_row=5):
    from scipy.sparse import csr_array

    def matrix(columns):
        row_of_tag = np.arange(rows, dtype=np.int32).repeat(per_row)
        entries = np.ones(len(columns), dtype=bool), (row_of_tag, columns)
        return csr_array(entries, shape=(rows, tags)).astype(np.int8)

    return tuple(map(matrix, labels(rows * per_row, tags, np.int32)))


def _sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def _with_outlier(logits, dtype):
    values = _sigmoid(logits)
    values[len(values) // 2] = np.finfo(dtype).max / 2
    return values


# From a model's logits to its scores, which are then cast to the dtype.
DISTRIBUTIONS = {
    "smooth": lambda logits, _: _sigmoid(logits),
    "3 decimals": lambda logits, _: _sigmoid(logits).round(3),
    "constant": lambda logits, _: np.full_like(logits, 0.5),
    "two-valued": lambda logits, _: logits > 0,
    "crowded at 0 and 1": lambda logits, _: _sigmoid(10 * logits),
    "heavy-tailed": lambda logits, _: np.sinh(5 * logits),
    "denormal": lambda logits, dtype: _sigmoid(logits) * float(np.finfo(dtype).smallest_normal),
    "one huge outlier": _with_outlier,
}


def _logits(y_true):
    """From a model with an AUC near 0.92."""
    return _random("scores").standard_normal(y_true.shape) + (2 * y_true - 1)


def scores(rows, dtype=np.float32, distribution="smooth", skew=0.0):
    y_true = _truth(rows, 2, skew)
    return y_true, DISTRIBUTIONS[distribution](_logits(y_true), dtype).astype(dtype)


def tag_scores(rows, tags, dtype=np.float32):
    y_true, _ = indicators(rows, tags)
    return y_true, _sigmoid(_logits(y_true)).astype(dtype)


def class_probabilities(rows, classes=10, dtype=np.float32, skew=0.0):
    y_true = _truth(rows, classes, skew)
    # Score matrices are only valid when every class has a row.
    y_true[:classes] = np.arange(classes)
    values = _random("scores").standard_normal((rows, classes), dtype)
    values[np.arange(rows), y_true] += 3
    np.exp(values, out=values)
    values /= values.sum(axis=1, keepdims=True)
    return y_true, values


def sorted_by(key, columns):
    order = np.argsort(key)
    return tuple(column[order] for column in columns)
