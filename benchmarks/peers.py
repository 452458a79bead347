"""Other libraries at their best: input already in their own form, classes given, checks off."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple

import numpy as np

from benchmarks import by_hand
from benchmarks.calls import Prepare
from benchmarks.containers import held_in


class Peer(NamedTuple):
    name: str
    prepare: Prepare


def peer(name) -> Callable[[Prepare], Peer]:
    return partial(Peer, name)


def _on_tensors(metric, y_true, y_output, **options):
    return partial(metric, *held_in("torch", (y_output, y_true)), **options)


def _torchmetrics(name, y_true, y_output, **options):
    metric = getattr(import_module("torchmetrics.functional.classification"), name)
    return _on_tensors(metric, y_true, y_output, validate_args=False, **options)


def _import_torcheval():
    import torch

    # torcheval decorates its helpers with torch.jit.script, which newer torch has dropped.
    if not hasattr(torch.jit, "script"):
        torch.jit.script = lambda function: function
    return import_module("torcheval.metrics")


def _torcheval(name, y_true, y_output, **options):
    return _on_tensors(getattr(_import_torcheval().functional, name), y_true, y_output, **options)


def _classes(y_true, y_pred):
    return int(max(y_true.max(), y_pred.max())) + 1


@peer("fast-stats")
def fast_stats_binary_f1(y_true, y_pred):
    return partial(import_module("fast_stats").binary_f1_score, y_true, y_pred)


@peer("mmu")
def mmu_binary_f1(y_true, y_pred):
    import mmu

    # Under numpy 2, mmu's own array of metrics repeats one value. Its matrix is right.
    def f1():
        (_, fp), (fn, tp) = mmu.confusion_matrix(y_true, y_pred).tolist()
        return 2 * tp / (2 * tp + fp + fn)

    return f1


@peer("torchmetrics")
def torchmetrics_macro_f1(y_true, y_pred):
    classes = _classes(y_true, y_pred)
    return _torchmetrics("multiclass_f1_score", y_true, y_pred, num_classes=classes)


@peer("torcheval")
def torcheval_macro_f1(y_true, y_pred):
    classes = _classes(y_true, y_pred)
    return _torcheval("multiclass_f1_score", y_true, y_pred, num_classes=classes, average="macro")


@peer("torchmetrics")
def torchmetrics_matrix(y_true, y_output):
    classes = y_output.shape[1] if y_output.ndim > y_true.ndim else _classes(y_true, y_output)
    return _torchmetrics("multiclass_confusion_matrix", y_true, y_output, num_classes=classes)


@peer("torchmetrics")
def torchmetrics_multilabel_f1(y_true, y_pred):
    return _torchmetrics("multilabel_f1_score", y_true, y_pred, num_labels=y_true.shape[1])


@peer("scors")
def scors_auc(*columns):
    return partial(import_module("scors").roc_auc, *columns)


@peer("rapidstats")
def rapidstats_auc(*columns):
    return partial(import_module("rapidstats.metrics").roc_auc, *columns)


@peer("polars-ds")
def polars_ds_auc(y_true, y_score):
    import polars as pl
    import polars_ds

    frame = pl.DataFrame({"label": y_true, "score": y_score})
    return lambda: frame.select(polars_ds.query_roc_auc("label", "score")).item()


@peer("scors")
def scors_average_precision(y_true, y_score):
    return partial(import_module("scors").average_precision, y_true, y_score)


@peer("rapidstats")
def rapidstats_average_precision(y_true, y_score):
    return partial(import_module("rapidstats.metrics").average_precision, y_true, y_score)


@peer("torcheval")
def torcheval_one_vs_rest_auc(y_true, y_score):
    return _torcheval("multiclass_auroc", y_true, y_score, num_classes=y_score.shape[1])


@peer("torchmetrics")
def torchmetrics_one_vs_rest_auc(y_true, y_score):
    return _torchmetrics("multiclass_auroc", y_true, y_score, num_classes=y_score.shape[1])


@peer("torcheval")
def torcheval_top_5(y_true, y_score):
    return _torcheval("multiclass_accuracy", y_true, y_score, k=5)


@peer("torcheval and torch")
def torch_tops_and_loss(y_true, logits):
    from torch.nn.functional import cross_entropy

    tops = [_torcheval("multiclass_accuracy", y_true, logits, k=k) for k in (1, 5)]
    calls = *tops, _on_tensors(cross_entropy, y_true, logits)
    return lambda: tuple(call() for call in calls)


@peer("torcheval")
def torcheval_auc_in_updates(true_batches, score_batches):
    metrics = _import_torcheval()
    batches = list(zip(*held_in("torch", (score_batches, true_batches)), strict=True))

    def auc():
        metric = metrics.MulticlassAUROC(num_classes=score_batches.shape[2])
        for scores, y_true in batches:
            metric.update(scores, y_true)
        return metric.compute()

    return auc


@peer("polars-ds")
def polars_ds_group_auc(y_true, y_score, group):
    import polars as pl
    import polars_ds

    frame = pl.DataFrame({"group": group, "label": y_true, "score": y_score})
    auc = polars_ds.query_roc_auc("label", "score").alias("auc")
    return lambda: frame.group_by("group").agg(auc).sort("group")["auc"].to_numpy()


@peer("Polars group_by")
def polars_group_f1(y_true, y_pred, group):
    import polars as pl

    frame = pl.DataFrame({"group": group, "true": y_true, "predicted": y_pred})
    classes = _classes(y_true, y_pred)
    shape = group.max() + 1, classes, classes

    def f1():
        *cell, rows = frame.group_by(frame.columns).len().to_numpy().T
        counts = np.zeros(shape)
        counts[tuple(cell)] = rows
        return by_hand.macro_f1_of_matrix(counts)

    return f1


@peer("torcheval")
def torcheval_updates(true_batches, predicted_batches):
    metrics = _import_torcheval()
    classes = _classes(true_batches, predicted_batches)
    batches = list(zip(*held_in("torch", (predicted_batches, true_batches)), strict=True))

    def f1():
        metric = metrics.MulticlassF1Score(num_classes=classes, average="macro")
        for y_pred, y_true in batches:
            metric.update(y_pred, y_true)
        return metric.compute()

    return f1


@peer("rapidstats")
def rapidstats_f1_interval(y_true, y_pred):
    bootstrap = import_module("rapidstats").Bootstrap(iterations=1000, seed=0)
    return lambda: bootstrap.confusion_matrix(y_true, y_pred).fbeta


@peer("rapidstats")
def rapidstats_precision_interval(y_true, y_score):
    bootstrap = import_module("rapidstats").Bootstrap(iterations=1000, seed=0)
    return partial(bootstrap.average_precision, y_true, y_score)


@peer("scipy's rankdata")
def scipy_delong(y_true, *models):
    from scipy.stats import rankdata

    def test():
        sides = y_true == 1, y_true != 1
        ranks = [rankdata(scores) for scores in models]
        gains = []
        for side in sides:
            a, b = (all[side] - rankdata(own[side]) for all, own in zip(ranks, models, strict=True))
            gains.append((b - a) / (len(y_true) - len(a)))
        reach = 1.959964 * np.sqrt(sum(own.var(ddof=1) / len(own) for own in gains))
        return gains[0].mean() - reach, gains[0].mean(), gains[0].mean() + reach

    return test


@peer("statsmodels")
def statsmodels_clustered_interval(y_true, y_pred, cluster):
    from statsmodels.api import OLS

    def interval():
        model = OLS((y_true == y_pred).astype(float), np.ones(len(y_true)))
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": cluster})
        low, high = fit.conf_int()[0]
        return low, fit.params[0], high

    return interval
