import pytest

from engine.support.spelling import suggestion

NAMES = ["cus_per_xcd", "event_us", "streamK", "M"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("evnt_us", "event_us"), ("STREAMK", "streamK"), ("m", "M"), ("num_cus", "cus_per_xcd")],
)
def test_the_nearest_name_is_offered(typed, meant):
    assert suggestion(typed, NAMES) == f"did you mean '{meant}'?"


def test_all_names_are_listed_if_none_is_near():
    assert suggestion("mac_m", NAMES) == "valid names: M, cus_per_xcd, event_us, streamK"
