"""The words for each reason why there is no interval."""

from string.templatelib import Template

from .._errors import NoIntervalError
from .._messages import Message, Option

OTHER_CLASSES = "OtherClasses"
"""Then there is no change either."""
NO_SAMPLE = {"pixels": "Pixels", "weights alone": "WeightsAlone"}
"""The samplings that give no interval, with the reason."""


def no_interval(metric: str, reason: str) -> NoIntervalError:
    error = NoIntervalError(Message.of(t"{metric} has no interval: {Message.of(cause(reason))}"))
    error._reason = reason
    return error


def cause(reason: str) -> Template:
    """`reason` is a `Reason` of `rust/core/src/metrics/variation/mod.rs`."""
    cluster = Option("cluster")
    match reason:
        case "Undefined":
            return t"it is undefined on these rows."
        case "OneClass":
            return t"the truth has one class, which says nothing of how classes are told apart."
        case "Pixels":
            return t"pixels are no independent sample. Pass each image's id as {cluster}."
        case "WeightsAlone":
            return (
                t"these weighted counts lack the sums of the squared weights, as those saved in "
                t"format version 1 do, and those of weights beyond 1e-140 to 1e140. Count the rows "
                t"again, with any such weights scaled."
            )
        case "NegativeWeights":
            return t"some weights are negative."
        case "FewRows":
            return t"it rests on a single row."
        case "FewClusters":
            return t"there are fewer than 10 clusters, or one of them holds all of a class."
        case "ClassInFewClusters":
            return t"fewer than 5 clusters hold all of a class."
        case "FewScoredRows":
            return t"comparing scores needs at least two rows of each class."
        case "ThinClasses":
            return (
                t"its classes have too few rows, which biases a mean over them beyond correction. "
                t"{Option('labels')} can leave out a class that is only predicted."
            )
        case "OtherClasses":
            return (
                t"just one of the models predicts a class that no row has, so their averages are "
                t"over different classes. Name the classes with {Option('labels')}."
            )
        case "LabelsApart":
            return t"the counts lack which labels shared a row. Pass each row's id as {cluster}."
        case "Maximum":
            return t"noise alone raises a widest gap such as KS above the truth. Use roc_auc."
        case "Gaps":
            return t"noise alone raises calibration error, so a calibrated model would not hold it."
    raise NotImplementedError(reason)
