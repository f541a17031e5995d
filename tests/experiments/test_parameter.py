import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments import Parameter


@pytest.mark.parametrize(
    ("spelling", "value"),
    [
        (4096, 4096),
        (4096.0, 4096),
        (" 4096 ", 4096),
        ("4KiB", 4096),
        ("4 kib", 4096),
        ("1.5MiB", 3 * 2**19),
        ("2GB", 2 * 10**9),
        ("1e6", 10**6),
        ("1_000", 1000),
        (2**63 + 1, 2**63 + 1),
    ],
)
def test_integers_have_many_spellings(spelling, value):
    parsed = Parameter(1).parse(spelling)
    assert (parsed, type(parsed)) == (value, int)


@pytest.mark.parametrize(
    ("parameter", "value", "cause"),
    [
        (Parameter(1), 2.5, "not a whole number"),
        (Parameter(1), True, "not a number"),
        (Parameter(1), [1], "not a number"),
        (Parameter(1), "4 parsecs", "not a number"),
        (Parameter(1.0), float("nan"), "not a number"),
        (Parameter(1.0), "1e999", "too large"),
        (Parameter(1, low=1), 0, "below the minimum of 1"),
        (Parameter(1, high=1024), "2KiB", "above the maximum of 1024"),
        (Parameter("shared", choices=("shared", "private")), "privat", "did you mean 'private'"),
        (Parameter(16, choices=(16, 32)), 7, "16, 32"),
        (Parameter(True), "maybe", "neither true nor false"),
    ],
)
def test_a_refusal_names_its_cause(parameter, value, cause):
    with pytest.raises(ValueError, match=cause):
        parameter.parse(value)


def test_words_may_be_in_any_case():
    assert Parameter("shared", choices=("shared", "private")).parse("Private") == "private"
    assert Parameter(True).parse("FALSE") is False


@settings(derandomize=True, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_floats_survive_unchanged(value):
    assert Parameter(0.0).parse(value) == value


@settings(derandomize=True, deadline=None)
@given(st.text("0123456789.eE+-_ kKiIBb", max_size=8))
def test_any_text_is_an_integer_or_a_value_error(text):
    try:
        parsed = Parameter(1).parse(text)
    except ValueError as error:
        assert text.strip() in str(error)
    else:
        assert type(parsed) is int
