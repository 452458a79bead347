"""`fourfold.metrics` stands in for `sklearn.metrics`, with and without scikit-learn."""

import pickle
from importlib import import_module

import fourfold as ff
import numpy as np
import pytest
import sklearn.metrics
from checks import ADDED_FUNCTIONS, LABEL_FUNCTIONS, SCORE_FUNCTIONS, assert_close, run_python
from fourfold import metrics
from fourfold.metrics._scikit_learn import NAMES
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TunedThresholdClassifierCV, cross_val_score

OURS = {*LABEL_FUNCTIONS, *SCORE_FUNCTIONS, "auc"}
FEATURES, CODES = make_classification(120, n_features=5, flip_y=0.2, random_state=0)


def imported(names, module="fourfold.metrics"):
    exec(f"from {module} import {names}", found := {})
    del found["__builtins__"]
    return found


def without_scikit_learn(source):
    return run_python(f"if True:\n        import sys; sys.modules['sklearn'] = None{source}")


def test_every_name_of_scikit_learn_imports_and_ours_come_first():
    for name in {*sklearn.metrics.__all__, *OURS} - {"cluster"}:
        found = imported(name)[name]
        assert found is getattr(ff if name in OURS else sklearn.metrics, name), name
        assert pickle.loads(pickle.dumps(found)) is found
    assert imported("cluster")["cluster"].rand_score is sklearn.metrics.rand_score


def test_the_names_left_to_scikit_learn_are_all_known():
    assert {*sklearn.metrics.__all__, "pairwise"} - OURS == NAMES


def test_a_name_that_scikit_learn_adds_is_passed_on(monkeypatch):
    monkeypatch.setattr(sklearn.metrics, "later_score", len, raising=False)
    assert metrics.later_score is len
    del metrics.later_score


@pytest.mark.parametrize("name", ["cluster", "pairwise"])
def test_submodules_have_scikit_learn_s_names(name):
    assert imported("*", f"fourfold.metrics.{name}") == imported("*", f"sklearn.metrics.{name}")
    assert getattr(metrics, name) is import_module(f"fourfold.metrics.{name}")


def test_a_star_brings_scikit_learn_s_names_and_our_functions():
    assert set(imported("*")) == {*sklearn.metrics.__all__, *ADDED_FUNCTIONS}
    assert set(dir(metrics)) >= set(imported("*"))


@pytest.mark.parametrize("name", ["f1_scor", "_classification", "__wrapped__", ""])
def test_other_names_are_absent(name):
    with pytest.raises(AttributeError, match=f"'fourfold.metrics' has no attribute '{name}'"):
        getattr(metrics, name)


def test_using_only_ours_leaves_scikit_learn_unloaded():
    printed = run_python(f"""
        import sys
        from fourfold import metrics
        from fourfold.metrics import {", ".join(OURS)}

        dir(metrics), repr(metrics), hasattr(metrics, "__wrapped__")
        precision_score([0, 1], [0, 0])  # warns
        print(f1_score([0, 1, 1, 1], [0, 1, 0, 0]), "sklearn" in sys.modules)
        print(metrics.mean_squared_error([0, 1], [0, 3]), "sklearn" in sys.modules)
    """)
    assert printed.splitlines() == ["0.5 False", "2.0 True"]


def test_without_scikit_learn_the_error_says_so():
    printed = without_scikit_learn("""
        for statement in (
            "from fourfold.metrics import f1_score, r2_score",
            "from fourfold import metrics; metrics.RocCurveDisplay",
            "from fourfold.metrics.pairwise import cosine_similarity",
            "from fourfold.metrics import cluster",
        ):
            try:
                exec(statement)
            except ModuleNotFoundError as error:
                print(error)
    """)
    assert printed.splitlines() == [
        f"fourfold.metrics takes {name} from scikit-learn, which is not installed: "
        "pip install scikit-learn"
        for name in ("r2_score", "RocCurveDisplay", "pairwise", "cluster")
    ]


def test_without_scikit_learn_ours_can_be_listed_and_read_about():
    printed = without_scikit_learn("""
        import inspect, pydoc
        from fourfold import metrics
        from fourfold.metrics import *

        assert not hasattr(metrics, "f1_scor") and f1_score([1], [1]) == 1
        assert "The harmonic mean of precision and recall" in pydoc.render_doc(metrics)
        print(*(name for name, _ in inspect.getmembers(metrics) if name[0] != "_"))
    """)
    assert printed.split() == sorted(OURS)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("f1_score", {"pos_label": "no"}),
        ("matthews_corrcoef", {}),
        ("cohen_kappa_score", {}),
        ("roc_auc_score", {"response_method": "decision_function"}),
        ("average_precision_score", {"response_method": "predict_proba", "pos_label": "no"}),
        ("brier_score_loss", {"response_method": "predict_proba", "pos_label": "no"}),
        ("log_loss", {"response_method": "predict_proba", "greater_is_better": False}),
    ],
)
def test_scorers_of_ours_are_routed_their_weights(name, options):
    labels, weights = np.array(["no", "yes"])[CODES], {"sample_weight": np.arange(120) % 4}

    def scores(library):
        scorer = library.make_scorer(getattr(library, name), **options)
        scorer.set_score_request(sample_weight=True)
        model = LogisticRegression().set_fit_request(sample_weight=False)
        return cross_val_score(model, FEATURES, labels, scoring=scorer, cv=2, params=weights)

    with sklearn.config_context(enable_metadata_routing=True):
        assert_close(scores(metrics), scores(sklearn.metrics))


def test_a_threshold_is_tuned_by_a_scorer_of_ours():
    def tuned(library):
        scorer = library.make_scorer(library.fbeta_score, beta=2, pos_label=0)
        model = TunedThresholdClassifierCV(LogisticRegression(), scoring=scorer, thresholds=9, cv=2)
        model.fit(FEATURES, CODES)
        return float(model.best_threshold_), float(model.best_score_)

    assert_close(tuned(metrics), tuned(sklearn.metrics))


def test_scikit_learn_s_displays_draw_our_results():
    from matplotlib.figure import Figure

    matrix = metrics.confusion_matrix([0, 0, 1], [0, 1, 1])
    display = metrics.ConfusionMatrixDisplay(matrix).plot(ax=Figure().subplots())
    assert [text.get_text() for text in display.text_.flat] == ["1", "1", "0", "1"]
