"""The parser of requirements accepts what it should, and refuses the rest with a ValueError."""

from fourfold import _core
from fourfold._inference.requirements import Requirement, parse_requirement
from hypothesis import example, given, settings
from hypothesis import strategies as st

METRICS = st.sampled_from(_core.metric_names())
SPACES = st.text(" \t", max_size=2)
JUNK = st.sampled_from(["", "=", "=>", "nan", "inf", "1e999", "0,5", "-", "%", "\0", "٥", "1_0"])
COMPARISONS = st.sampled_from([">=", "<=", ">", "<"])


@given(METRICS, COMPARISONS, st.floats(0, 1), SPACES)
def test_a_requirement_is_read_as_written(metric, comparison, bound, space):
    text = space.join(["", metric, comparison, repr(bound), ""])
    assert parse_requirement(text) == Requirement(metric, comparison, bound)


@settings(max_examples=500)
@given(
    st.text()
    | st.tuples(
        METRICS | JUNK | st.text(max_size=3),
        COMPARISONS | JUNK,
        st.floats().map(str) | st.text("0123456789.e+-", max_size=5) | JUNK,
        JUNK | SPACES,
    ).map("".join)
)
@example("log_loss<1e999")
@example("f1>=0.5 or 1")
def test_any_text_is_refused_or_means_one_thing(text):
    try:
        requirement = parse_requirement(text)
    except ValueError:
        return
    assert parse_requirement(str(requirement)) == requirement
    assert requirement.bound == float(text.split(requirement.comparison)[1])
    assert requirement.status(float("nan")) == "failed"
