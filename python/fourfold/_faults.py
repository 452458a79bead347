"""The words for each kind of fault that the native module reports."""

from dataclasses import dataclass
from string.templatelib import Template

from fourfold._errors import ArgumentError
from fourfold._messages import Argument, Message, Option, Phrase, Row

_EXCEPTIONS: dict[str, type[Exception]] = {
    "BadArgumentType": ArgumentError,
    "BadOption": ArgumentError,
    "TooManyScores": MemoryError,
    "TooManyClassScores": MemoryError,
}

_CURVE = Phrase("A Curve", command="--score")
_LOGITS = Phrase("logits=True", command="--logits")
_NO_CURVES = Phrase("curves=False", command="--no-curves")
_POS_LABEL, _IGNORE, _DROP = Option("pos_label"), Option("ignore"), Option("missing", "drop")
_UNKNOWN_IS_WRONG, _DIGITS = Option("unknown", "wrong"), Option("score_digits")
_DEPTH = Option("depth")


@dataclass(frozen=True)
class Fault:
    """The fields of `Fault` in `rust/core/src/error.rs`."""

    kind: str
    argument: str
    is_key: bool
    row: int | None
    value: str
    listed: str
    parts: list[Fault]

    def exception(self) -> Exception:
        return _EXCEPTIONS.get(self.kind, ValueError)(Message.of(self._words()))

    def _words(self) -> Template:
        argument = Argument(self.argument, self.is_key)
        if self.row is not None:
            return self._about_row(argument, Row(self.row))
        match self.kind:
            case "BadArgument" | "BadArgumentType":
                return t"{argument} {self.value}"
            case "TooManyFeatureValues":
                return (
                    t"{argument} has more than {int(self.listed):,} values, which is the limit for "
                    t"a feature. Leave it out, or group its values."
                )
            case "TooManySegments" | "TooManyJoinedRanges":
                joined = ", with neighbouring ranges joined" * (self.kind != "TooManySegments")
                return (
                    t"The features cross into {int(self.value):,} segments or more{joined}, and "
                    t"the limit is {int(self.listed):,}. {argument} adds the most. Give it fewer "
                    t"values, pass fewer features, or lower {_DEPTH}."
                )
            case "MixedTypes":
                number, text = (Message.of(part._words()) for part in self.parts)
                return (
                    t"Numbers never equal text, but {number} and {text}. "
                    t"Give all labels the same type."
                )
            case "LabelOfType":
                return t"an earlier label is {'text' if self.listed == 'text' else 'a number'}"
        # A list can also be no option's, such as "the categories".
        return self._about_option(
            Option(argument.name) if argument.name.isidentifier() else argument.name
        )

    def _about_row(self, argument: Argument, row: Row) -> Template:
        has_value = t"{argument} has {self.value} at {row}"
        match self.kind:
            case "MissingValue":
                forms = Phrase("(None, NaN or null)", scan="(empty, NaN or null)")
                count_with = Phrase("count with Confusion or Curve and", scan="pass")
                return (
                    t"{argument} has a missing {self.value} {forms} at {row}. "
                    t"Fill or remove those rows, or {count_with} {_DROP}."
                )
            case "NotALabel":
                return has_value + (
                    t". A label is text, a boolean or a whole number of up to 64 bits. "
                    t"If these are scores, apply a threshold or take the argmax first. "
                    t"Convert anything else to text."
                )
            case "NotAFeatureValue":
                return has_value + (
                    t". The value of a feature is text, a boolean, a date or a whole number. "
                    t"Cut other numbers into ranges, with {Option('bins')}."
                )
            case "NotAClass":
                return has_value + (
                    t", which is none of the listed labels or classes ({self.listed})."
                )
            case "NoScoreColumn":
                classes = Phrase("classes=[...]", command="--classes")
                return has_value + (
                    t", but the columns of scores stand for {self.listed}. "
                    t"Name their classes with {classes}, or leave such rows out with {_IGNORE}."
                )
            case "LabelOfType":
                return t"{argument} has the {self.listed} {self.value} at {row}"
            case "NotAnIndicator":
                return has_value + (
                    t". Two-dimensional labels are multilabel indicators, which hold 0 and 1, "
                    t"or -1 and 1. If these are scores, apply a threshold or take the argmax first."
                )
            case "MinusOneBesideZero":
                return (
                    t"{argument} has -1 at {row} and also zeros. "
                    t"Mark absent labels with just one of them."
                )
            case "SeveralTrueClasses":
                return (
                    t"{argument} has {self.value} labels at {row}. "
                    t"This metric needs one true class a row."
                )
            case "InfiniteScore":
                return t"{argument} is infinite at {row}. Clip the scores to finite values."
            case "InfiniteWeight":
                return t"{argument} is infinite at {row}. Weights have to be finite."
            case "NegativeWeight":
                return t"{argument} is negative at {row}. A curve needs weights from zero up."
            case "NotAProbability":
                return has_value + (
                    t", and a probability lies from 0 to 1. "
                    t"If these are logits, apply a sigmoid or softmax."
                )
            case "UnevenProbabilities":
                return (
                    t"{argument} does not add up to one at {row}. "
                    t"Multiclass AUC needs probabilities: apply a softmax."
                )
            case "NotProbabilities":
                return (
                    t"{argument} {self.value} at {row}, so it holds no probabilities. "
                    t"For logits or log-probabilities, pass {_LOGITS}."
                )
            case "MissingCluster":
                return has_value + t". Give every row the id of its cluster."
            case "NoFiniteLogit":
                return t"{argument} is minus infinity for every class at {row}."
            case "ChangeOfDirection":
                return t"{argument} changes direction at {row}. Sort the points by {argument}."
        raise NotImplementedError(self.kind)

    def _about_option(self, option: Option | str) -> Template:
        value, listed = self.value, self.listed
        match self.kind:
            case "BadOption":
                return t"{option} has to be {listed}, not {value}."
            case "BadList":
                return t"{option} {value}"
            case "ListOfOtherType":
                return (
                    t"{option} has {value}, but the data has {listed}. "
                    t"Numbers never equal text: convert one of them."
                )
            case "PositiveIsAbsent":
                return (
                    t"{_POS_LABEL} is {value}, but the labels are {listed}. "
                    t"Pass the positive one as {_POS_LABEL}."
                )
            case "PositiveIsUnclear":
                return t"The labels are {listed}. Pass the positive one as {_POS_LABEL}."
            case "MetricNeedsPositive":
                return (
                    t"{value} scores one class. Pass it as {_POS_LABEL}, "
                    t'or ask for an average such as "{listed}".'
                )
            case "IgnoreIsMissing":
                return t"{_IGNORE} has to be a label. To leave out missing values, pass {_DROP}."
            case "IgnoreOfOtherType":
                return (
                    t"{_IGNORE} is {value}, but the labels are of another type. "
                    t"Numbers never equal text."
                )
            case "UnknownNeedsClasses":
                return (
                    t"{_UNKNOWN_IS_WRONG} needs {Option('classes')}, "
                    t"to tell which predictions are unknown."
                )
            case "NoAnswerInMultilabel":
                return (
                    t"{_IGNORE}, {_UNKNOWN_IS_WRONG} and {Option('missing', 'wrong')} "
                    t"are for rows with one label, not for multilabel data."
                )
            case "LabelsAreNoClasses":
                return t"{Option('labels')} has {value}, but the classes are {listed}."
            case "LabelsInRowAverage":
                return (
                    t"An average over rows cannot take {Option('labels')}: "
                    t"the counts keep only whole rows."
                )
            case "TooManyClassesForCurve":
                return (
                    t"{_CURVE} is for two classes, but the labels are {listed}. "
                    t"To score one against the rest, pass it as {_POS_LABEL}."
                )
            case "TooManyScores":
                return (
                    t"{_CURVE} holds at most {value} distinct scores. "
                    t"Pass {Option('score_digits', 4)}, or fewer, to round them to a grid."
                )
            case "TooManyClassScores":
                return (
                    t"The curves of all classes hold at most {value} distinct scores. Pass "
                    t"{_NO_CURVES}, or {Option('score_digits', 4)} to round the scores to a grid."
                )
            case "SomeRowsLackClusters":
                return (
                    t"Some of these rows were counted with {Option('cluster')} and others without. "
                    t"Pass it every time."
                )
            case "CurvesLeftOut":
                return t"This needs the curves of the classes, which {_NO_CURVES} leaves out."
            case "TooManyFeatureSets":
                return (
                    t"{value} features make more than {int(listed):,} sets to cross, which is the "
                    t"limit. Pass fewer features, or lower {_DEPTH}."
                )
            case "ThresholdOffGrid":
                return (
                    t"The scores are rounded by {_DIGITS}, so the counts at {value} are unknown. "
                    t"Use a threshold on the grid, such as {listed}."
                )
        raise NotImplementedError(self.kind)
