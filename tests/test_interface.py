"""fourfold as a drop-in: signatures, scorers and what importing it costs."""

import inspect
import pickle

import fourfold as ff
import numpy as np
import pytest
import sklearn.metrics
from checks import ADDED_FUNCTIONS, LABEL_FUNCTIONS, SCORE_FUNCTIONS, assert_close, run_python
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

FUNCTIONS = [*LABEL_FUNCTIONS, *SCORE_FUNCTIONS, "auc"]


def parameters(function):
    signature = inspect.signature(function)
    return {p.name: (p.kind, repr(p.default)) for p in signature.parameters.values()}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_signature_is_sklearn_s(name):
    ours = parameters(getattr(ff, name))
    model = "recall_score" if name in ADDED_FUNCTIONS else name
    theirs = parameters(getattr(sklearn.metrics, model))
    if name == "roc_auc_score":
        assert ours.pop("pos_label") == (inspect.Parameter.KEYWORD_ONLY, "None")
    if name == "precision_recall_fscore_support":
        # Its "warn" acts as None and announces another default, which fourfold does not follow.
        theirs["average"] = (inspect.Parameter.KEYWORD_ONLY, "None")
    if name in ("log_loss", "d2_log_loss_score"):
        # y_proba has a default there only to make room for the deprecated y_pred.
        theirs.pop("y_pred", None)
        theirs["y_proba"] = theirs["y_true"]
    assert list(ours.items()) == list(theirs.items())


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_are_exported_documented_and_picklable(name):
    function = getattr(ff, name)
    assert name in ff.__all__
    assert inspect.isfunction(function)
    assert function.__name__ == name
    assert function.__doc__
    assert pickle.loads(pickle.dumps(function)) is function


@pytest.mark.parametrize(
    "name", [name for name in ff.__all__ if hasattr(getattr(ff, name), "KIND")]
)
def test_public_methods_can_be_inspected(name):
    methods = inspect.getmembers(getattr(ff, name), inspect.isroutine)
    found = {called: parameters(method) for called, method in methods if called[0] != "_"}
    assert "y_true" in found["update"]


@pytest.mark.parametrize(
    ("name", "classes", "options"),
    [
        ("f1_score", 3, {"average": "macro"}),
        ("recall_score", 2, {"pos_label": "b"}),
        ("roc_auc_score", 2, {"response_method": "predict_proba"}),
        ("log_loss", 3, {"response_method": "predict_proba", "greater_is_better": False}),
    ],
)
def test_grid_search_in_worker_processes_gives_sklearn_s_scores(name, classes, options):
    features, codes = make_classification(150, n_informative=4, n_classes=classes, random_state=0)
    scoring = {
        library.__name__: sklearn.metrics.make_scorer(getattr(library, name), **options)
        for library in (ff, sklearn.metrics)
    }
    model, grid = DecisionTreeClassifier(random_state=0), {"max_depth": [2, 4]}
    search = GridSearchCV(
        model, grid, scoring=scoring, refit=False, cv=3, n_jobs=2, error_score="raise"
    )
    results = search.fit(features, np.array(["a", "b", "c"])[codes]).cv_results_
    assert_close(results["mean_test_fourfold"], results["mean_test_sklearn.metrics"])


def test_numpy_and_lists_import_no_optional_library():
    imported = run_python("""
        import sys
        import numpy as np
        import fourfold as ff

        ff.f1_score(np.array([0, 1]), [0, 0])
        ff.precision_score([0, 1], [0, 0])  # warns
        ff.classification_report(np.array(["a", "b"]), np.array(["a", "b"], dtype=object))
        ff.f1_score(np.eye(2), np.eye(2), average="samples")
        optional = {"sklearn", "scipy", "pandas", "polars", "pyarrow", "torch", "matplotlib"}
        print(sorted(optional & set(sys.modules)))
    """)
    assert imported == "[]"


def test_polars_imports_no_other_library():
    imported = run_python("""
        import sys
        import polars as pl
        import fourfold as ff

        y = pl.Series(["a", "b"])
        print(ff.accuracy_score(y, y.cast(pl.Categorical)), {"pandas", "pyarrow"} & {*sys.modules})
    """)
    assert imported == "1.0 set()"


def test_pandas_works_without_pyarrow():
    accuracies = run_python("""
        import sys
        sys.modules["pyarrow"] = None  # makes importing it fail
        import pandas as pd
        import fourfold as ff

        def accuracy(y_true, y_pred, dtype):
            return ff.accuracy_score(pd.Series(y_true, dtype=dtype), pd.Series(y_pred, dtype=dtype))

        numbers = ["int64", "Int8", "Float64", "boolean", "category", object]
        texts = [None, "string", "category", object]
        print(
            {accuracy([0, 1, 1, 1], [0, 1, 1, 0], dtype) for dtype in numbers}
            | {accuracy(list("abcc"), list("bbcc"), dtype) for dtype in texts}
        )
    """)
    assert accuracies == "{0.75}"


def test_a_scan_of_scores_imports_no_pandas(tmp_path):
    (path := tmp_path / "a.csv").write_text("t,s,w\n0,0.25,1\n1,0.5,2\n")
    printed = run_python(f"""
        import sys
        import fourfold as ff

        curve = ff.Curve.scan({str(path)!r}, true="t", score="s", weight="w")
        print(curve.score("roc_auc"), "pandas" in sys.modules)
    """)
    assert printed == "1.0 False"
