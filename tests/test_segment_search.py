"""What `Segments.weakest` lists. benchmarks/segment_trials.py has the long simulations."""

import math

import fourfold as ff
import numpy as np
import pytest
from fourfold import _core
from fourfold._inference.segments import search
from scipy import stats

ROWS = 40_000
DECILES = [at / 10 for at in range(1, 10)]
OF_LABELS = [
    name
    for name in _core.metric_names()
    if not _core.Metric(name).is_of_scores and not name.endswith("_samples")
]


def features(seed=0, rows=ROWS):
    random = np.random.default_rng(seed)
    own = {"town": random.choice(list("ABCDE"), rows), "age": random.random(rows)}
    return own | {"plan": random.integers(0, 4, rows), "shop": random.integers(0, 6, rows)}


def labels(right, seed=1, classes=2):
    random = np.random.default_rng(seed)
    truth = random.integers(0, classes, len(right))
    wrong = (truth + random.integers(1, classes, len(right))) % classes
    return truth, np.where(random.random(len(right)) < right, truth, wrong)


def rows_of(segment, columns):
    def holds(column, value):
        if type(value) is tuple:
            return (value[0] <= column) & (column < value[1])
        return np.isnan(column) if value is None else column == value

    return np.all([holds(columns[name], value) for name, value in segment.items()], axis=0)


def counted(columns, *drops, classes=2, **options):
    """Each drop is a segment, and by how much it is worse."""
    right = 0.9 - sum((drop * rows_of(own, columns) for own, drop in drops), np.zeros(ROWS))
    truth, predicted = labels(right, classes=classes)
    options = {"features": columns, "bins": {"age": DECILES}} | options
    return ff.Segments(truth, predicted, **options), truth, predicted


CROSSING = {"town": "B", "plan": 2}


@pytest.mark.parametrize(
    "drops",
    [
        [],
        [(CROSSING, 0.3)],
        [({"town": "B"}, 0.2)],
        [({"age": (0.3, 0.6)}, 0.1)],
        [({"age": (0.8, math.inf), "plan": 0}, 0.2)],
        [({"age": (-math.inf, 0.2)}, 0.2), ({"age": (0.9, math.inf)}, 0.15)],
        [(CROSSING, 0.3), ({"age": (0.2, 0.4), "shop": 1}, 0.2)],
        [(CROSSING, 0.5), ({"town": "B"}, 0.1)],
        [({"town": "B"}, 0.3), (CROSSING, 0.2)],
        [(CROSSING, 0.3), ({"town": "C", "plan": 2}, 0.2)],
    ],
)
@pytest.mark.parametrize("depth", [2, 3])
def test_it_lists_what_was_planted_and_nothing_else(drops, depth):
    found = counted(features(), *drops, depth=depth)[0].weakest()
    assert found["segment"] == [segment for segment, _ in drops]


def test_a_copy_of_a_feature_adds_no_segment():
    columns = features()
    columns |= {"zone": np.strings.lower(columns["town"]), "constant": np.zeros(ROWS, int)}
    [found] = counted(columns, (CROSSING, 0.3))[0].weakest()["segment"]
    assert (rows_of(found, columns) == rows_of(CROSSING, columns)).all()


def test_a_milder_neighbour_is_joined():
    drops = ({"age": (0.5, 0.6)}, 0.4), ({"age": (0.6, 0.7)}, 0.1)
    assert counted(features(), *drops)[0].weakest()["segment"] == [{"age": (0.5, 0.7)}]


def test_missing_values_are_a_segment():
    columns = features()
    columns["age"][::9] = np.nan
    drops = ({"age": None}, 0.2), ({"age": (0.9, math.inf)}, 0.1)
    assert counted(columns, *drops)[0].weakest()["segment"] == [own for own, _ in drops]


def test_too_many_weak_segments_to_list(monkeypatch):
    monkeypatch.setattr(search, "MOST_LISTED", 2)
    segments = counted(features(), *(({"shop": at}, 0.4) for at in range(3)))[0]
    assert len(segments.weakest(limit=2)["segment"]) == 2
    with pytest.raises(ValueError, match="More than 2 segments are weak"):
        segments.weakest(limit=3)


def test_min_rows_and_limit():
    drops = (CROSSING, 0.3), ({"shop": 1}, 0.1)
    segments = counted(features(), *drops)[0]
    assert segments.weakest(limit=1)["segment"] == [CROSSING]
    assert segments.weakest(limit=0)["segment"] == []
    assert segments.weakest(min_rows=5000)["rows"].min() >= 5000
    for bad in {"limit": -1}, {"min_rows": 0.5}, {"labels": [1]}:
        with pytest.raises(ValueError, match=next(iter(bad))):
            segments.weakest(**bad)
    with pytest.raises(ValueError, match="needs scores"):
        segments.weakest("roc_auc")


@pytest.mark.parametrize("metric", [*OF_LABELS, "neg_zero_one_loss"])
def test_figures_are_those_of_a_confusion(metric):
    columns = features()
    segments, truth, predicted = counted(columns, (CROSSING, 0.5), classes=3)
    facts = _core.Metric(metric)
    asked = {"pos_label": 2} if facts.is_of_one_class else {}
    found = segments.weakest(metric, **asked)
    if metric in ("answer_rate", "flag_rate"):
        assert found["segment"] == []
        return
    assert found["segment"] == [CROSSING]
    inside = rows_of(CROSSING, columns)
    own, rest = (ff.Confusion(truth[it], predicted[it]) for it in (inside, ~inside))
    assert found["rows"].tolist() == [own.rows]
    assert [found[it][0] for it in ("value", "low", "high")] == [*own.interval(metric, **asked)[:3]]
    assert found["rest"][0] == rest.score(metric, **asked)


def test_labels_pick_the_classes():
    columns = features()
    truth, predicted = labels(np.full(ROWS, 0.9), classes=3)
    predicted[rows_of(CROSSING, columns) & (truth == 2)] = 0
    segments = ff.Segments(truth, predicted, features=columns)
    assert segments.weakest("recall_macro", labels=[1, 2])["segment"] == [CROSSING]
    assert segments.weakest("recall_macro", labels=[0, 1])["segment"] == []
    assert segments.weakest("recall", pos_label=1)["segment"] == []
    with pytest.raises(ValueError, match="scores one class"):
        segments.weakest("recall")


@pytest.mark.parametrize("kind", ["sampling", "frequency"])
def test_weights(kind):
    columns, weights = features(), np.random.default_rng(2).integers(1, 3, ROWS)
    options = {"weight_kind": kind}
    segments, *sides = counted(columns, (CROSSING, 0.3), sample_weight=weights, **options)
    found, inside = segments.weakest(), rows_of(CROSSING, columns)
    own = ff.Confusion(*(it[inside] for it in sides), sample_weight=weights[inside], **options)
    assert found["segment"][0] == CROSSING
    assert [found[it][0] for it in ("value", "low", "high")] == [*own.interval("accuracy")[:3]]


def test_copies_of_rows_are_no_evidence():
    """Each row comes 20 times. That misleads only a search that is not told."""
    columns = {name: own.repeat(20) for name, own in features(rows=2000).items()}
    sides = [own.repeat(20) for own in labels(np.full(2000, 0.9))]
    assert ff.Segments(*sides, features=columns).weakest()["segment"]
    ids = np.arange(2000).repeat(20)
    assert not ff.Segments(*sides, features=columns, cluster=ids).weakest()["segment"]
    heavy = {"features": features(rows=2000), "sample_weight": np.full(2000, 20)}
    assert not ff.Segments(*labels(np.full(2000, 0.9)), **heavy).weakest()["segment"]


def test_clusters():
    segments = counted(features(), (CROSSING, 0.3), cluster=np.arange(ROWS) // 4)[0]
    assert segments.weakest()["segment"] == [CROSSING]
    with pytest.raises(ff.NoIntervalError, match="clusters"):
        counted(features(), cluster=np.arange(ROWS) % 5)[0].weakest()


def test_rows_that_are_no_sample():
    masks = np.arange(64).reshape(4, 16) % 2
    with pytest.raises(ff.NoIntervalError):
        ff.Segments(masks, masks.T.reshape(4, 16), features={"camera": list("aabb")}).weakest()
    with pytest.raises(ff.NoIntervalError, match="negative"):
        ff.Segments([0, 1], [0, 0], features={"x": [1, 2]}, sample_weight=[2, -1]).weakest()


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "fpr"])
def test_a_baseline_shows_where_the_model_lost(metric):
    """Both are weak in one shop, and the model gains everywhere but in two segments."""
    columns = features()
    old = 0.85 - 0.3 * (columns["shop"] == 1)
    new = old + 0.05 - 0.25 * rows_of(CROSSING, columns) - 0.03 * (columns["town"] == "E")
    (truth, baseline), (_, predicted) = labels(old), labels(new)
    found = ff.Segments(truth, predicted, baseline=baseline, features=columns).weakest(metric)
    assert found["segment"] == [CROSSING]
    inside = rows_of(CROSSING, columns)
    own, rest = (
        ff.compare(truth[it], baseline[it], predicted[it], metric=metric)
        for it in (inside, ~inside)
    )
    names = ["baseline", "value", "change", "low", "high", "rest"]
    assert [found[name][0] for name in names] == pytest.approx([*own[:5], rest.difference])


@pytest.mark.parametrize(
    ("size", "inside", "outside"), [(100, 6, 20), (500, 110, 1400), (5000, 70, 20)]
)
def test_the_p_value_is_near_fishers(size, inside, outside):
    """With so many mistakes among 10,000 rows, in one of two segments and in the other."""
    places = np.arange(10_000)
    is_wrong = (places < inside) | (places >= 10_000 - outside)
    segments = ff.Segments(places % 2, places % 2 ^ is_wrong, features={"first": places < size})
    table = [[inside, size - inside], [outside, 10_000 - size - outside]]
    exact = 2 * 2 * stats.fisher_exact(table, "greater").pvalue
    [found] = segments.weakest()["p_value"]
    assert 0.8 * exact < found < 2.5 * exact


@pytest.mark.parametrize(
    ("right", "metric"), [(0.85, "accuracy"), (0.995, "f1"), (0.8, "f1_macro")]
)
def test_noise_is_seldom_listed(right, metric):
    def is_listed(seed):
        sides = labels(np.full(3000, right), 1000 + seed)
        segments = ff.Segments(*sides, features=features(seed, 3000))
        return bool(segments.weakest(metric, min_rows=10)["segment"])

    assert sum(map(is_listed, range(60))) <= 3


def test_a_model_without_mistakes_has_no_weak_segment():
    truth = np.arange(1000) % 2
    assert ff.Segments(truth, truth, features={"x": np.arange(1000)}).weakest()["segment"] == []
