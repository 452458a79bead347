"""`plot` of `Confusion` and `Curve`."""

import io
import subprocess
import sys

import fourfold as ff
import matplotlib
import numpy as np
import pytest
from fourfold._reports.traces import thinned
from matplotlib import font_manager, pyplot
from matplotlib.figure import Figure

matplotlib.use("agg")

# matplotlib warns of each character that its fonts lack.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def scored(rows):
    random = np.random.default_rng(0)
    scores = random.random(rows)
    return random.random(rows) < scores, scores


def draw(ax):
    ax.figure.savefig(io.BytesIO(), format="raw", dpi=40)


def drawn(ax):
    return sum(image.get_array().filled(0) for image in ax.images)


def names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


@pytest.mark.parametrize("normalize", [None, "true", "pred", "all"])
def test_the_matrix_is_drawn_whole(normalize):
    confusion = ff.Confusion(list("aabbc"), list("abbbb"))
    ax = confusion.plot(normalize=normalize)
    np.testing.assert_array_equal(drawn(ax), confusion.matrix(normalize=normalize))
    assert names(ax) == ["a", "b", "c"]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Predicted label", "True label")


def test_the_shares_allow_for_unanswered_rows():
    quiz = ff.Confusion(list("AABBBB"), list("A?B??A"), classes=["A", "B"], unknown="wrong")
    ax = quiz.plot(normalize="true")
    assert drawn(ax).tolist() == [[0.5, 0], [0.25, 0.25]]
    assert ax.get_title().endswith("Not drawn: 3 unanswered")


@pytest.mark.parametrize("normalize", [None, "true", "pred", "all"])
def test_the_most_confused_classes_keep_their_shares_of_the_whole(normalize):
    pairs = [(70, 3)] * 9 + [(5, 41)] * 7 + [(k, (k + 1) % 100) for k in range(100)]
    confusion = ff.Confusion(*np.array(pairs).T)
    ax, shown = confusion.plot(top=4, normalize=normalize), [70, 3, 5, 41]
    assert names(ax) == list(map(str, shown))
    assert "4 most confused of 100" in ax.get_title()
    expected = confusion.matrix(normalize=normalize)[np.ix_(shown, shown)]
    np.testing.assert_allclose(drawn(ax), expected)


def test_mistakes_are_shaded_by_their_size_however_large_the_diagonal():
    weights = [10**6, 10**6, 10**6, 1, 5, 10]
    ax = ff.Confusion([0, 1, 2] * 2, [0, 1, 2, 1, 2, 0], sample_weight=weights).plot(names=[*"xyz"])
    wrong = ax.images[1]
    colours = wrong.to_rgba(wrong.get_array())
    small, middling, large = (colours[cell][:3].mean() for cell in [(0, 1), (1, 2), (2, 0)])
    assert small > middling + 0.1 > large + 0.2
    assert colours[0, 0, 3] == colours[0, 2, 3] == 0
    assert names(ax) == ["x", "y", "z"]


def test_labelled_models_share_one_axes():
    truth, scores = scored(100)
    ax = None
    for label, own in [
        ("old", truth * 0.5),
        ("$\\nosuchcommand{$", 1.0 - truth),
        ("_b", truth * 0),
    ]:
        ax = ff.Curve(truth, own).plot(label=label, ax=ax)
    draw(ax)
    assert [text.get_text() for text in ax.get_legend().texts] == [
        "old: ROC AUC 1.0000",
        "$\\nosuchcommand{$: ROC AUC 0.0000",
        '"_b": ROC AUC 0.5000',
        "Chance",
    ]
    ax = ff.ClassScores(truth * 1, np.c_[1 - scores, scores]).plot("coverage", label="new")
    assert ax.get_legend().texts[0].get_text().startswith("new: Accuracy")


def test_many_classes_without_a_mistake():
    assert names(ff.Confusion(range(20_000), range(20_000)).plot(top=3)) == ["0", "1", "2"]


def test_a_matrix_too_fine_for_numbers_gets_a_colour_bar():
    ax = ff.Confusion(range(41), range(41)).plot(top=41)
    assert not ax.texts
    assert ax.images[0].colorbar is not None


@pytest.mark.parametrize("weights", [[0.0, 0.0], [-1.0, -2.0], [0.5, 1e20]])
def test_any_weights_can_be_drawn(weights):
    draw(ff.Confusion([0, 1], [0, 0], sample_weight=weights).plot())


def test_labels_are_never_formulas():
    labels = ["$\\nosuchcommand{$", "a\nb"]
    ax = ff.Confusion(labels, labels).plot()
    draw(ax)
    assert names(ax) == [labels[0], "a\\nb"]


@pytest.mark.parametrize("is_listed", [True, False], ids=["listed", "installed later"])
def test_chinese_labels_find_their_font(is_listed, monkeypatch):
    if not any("CJK" in path for path in font_manager.findSystemFonts()):
        pytest.skip("No CJK font is installed.")
    if not is_listed:
        own = [font for font in font_manager.fontManager.ttflist if "mpl-data" in font.fname]
        monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    settings = dict(matplotlib.rcParams)
    draw(ff.Confusion(["猫", "狗"], ["猫", "猫"]).plot())
    assert dict(matplotlib.rcParams) == settings


def test_the_area_under_each_curve_is_its_metric():
    truth, scores = scored(500)
    curve = ff.Curve(truth, scores.round(2))
    for kind, metric in [("roc", "roc_auc"), ("pr", "average_precision")]:
        x, y = curve.plot(kind).lines[0].get_data()
        assert ff.auc(x, y) == pytest.approx(curve.score(metric))


def test_calibration_shows_the_bins():
    curve = ff.Curve(*scored(500))
    x, y = curve.plot("calibration").lines[0].get_data()
    bins = curve.calibration()
    np.testing.assert_array_equal([x, y], [bins["score"], bins["positive_rate"]])


def test_many_thresholds_are_thinned():
    curve = ff.Curve(*scored(300_000))
    for kind, metric in [("roc", "roc_auc"), ("pr", "average_precision")]:
        x, y = curve.plot(kind).lines[0].get_data()
        assert len(x) < 33_000
        assert ff.auc(x, y) == pytest.approx(curve.score(metric), abs=1e-4)


def test_thinning_keeps_the_ends_and_every_spike():
    x, y = np.linspace(0, 1, 10_000), np.full(10_000, 0.5)
    y[[1234, 7777]] = 1, 0
    kept = set(zip(*thinned(x, y, 10), strict=True))
    assert len(kept) <= 40
    assert {(x[place], y[place]) for place in (0, 1234, 7777, -1)} <= kept


def test_plots_draw_on_the_axes_given():
    left, right = Figure().subplots(1, 2)
    curves = [ff.Curve(*scored(rows)) for rows in (50, 60)]
    assert all(curve.plot(ax=left) is left for curve in curves)
    assert curves[0].at(0.5).plot(ax=right) is right
    assert [text.get_text() for text in left.get_legend().texts].count("Chance") == 1
    assert not pyplot.get_fignums()


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        (lambda: ff.Confusion().plot(), "no rows"),
        (lambda: ff.Confusion([0], [0]).plot(top=0), "top has to be"),
        (lambda: ff.Confusion([0], [0]).plot(normalize="rows"), "normalize"),
        (lambda: ff.Confusion([0, 1], [0, 1]).plot(top=1, normalize="rows"), "normalize"),
        (lambda: ff.Confusion([["a"]], [["a"]], multilabel=True).plot(), "Multilabel"),
        (lambda: ff.Curve([0, 1], [0, 1]).plot("det"), "kind has to be"),
        (lambda: ff.Curve([1, 1], [0, 1]).plot(), "lack a class"),
        (lambda: ff.Curve([0, 1], [-2, 2]).plot("calibration"), "probabilities"),
    ],
)
def test_a_refused_plot_says_why_and_leaves_no_figure(plot, message):
    with pytest.raises(ValueError, match=message):
        plot()
    assert not pyplot.get_fignums()


def test_missing_matplotlib_is_named_with_its_install_command():
    program = "import sys; sys.modules['matplotlib'] = None; import fourfold as f; f.Curve().plot()"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "pip install matplotlib" in result.stderr
