from datetime import date

import numpy as np
import pytest

from midmod import InputError
from midmod.runtime import clock


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe"])
def test_hours_and_periods_equal_the_standard_librarys(zone):
    change = clock.to_moment("2015-03-08T07:00")
    moments = np.random.default_rng(0).integers(change - 900 * clock.DAY, change * 1.02, 2000)
    moments = np.append(moments, [change - 1, change])
    local = [clock.to_datetime(moment, zone) for moment in moments]
    assert clock.hour_of_week(moments, zone).tolist() == [t.weekday() * 24 + t.hour for t in local]
    assert clock.period_of(moments, zone).tolist() == [t.hour // 6 for t in local]


def test_a_time_without_an_offset_is_utc():
    spellings = ["1970-01-02", " 1970-01-02 00:00Z", "1970-01-01T19:00-05:00", date(1970, 1, 2)]
    assert {clock.to_moment(time) for time in spellings} == {clock.DAY}


@pytest.mark.parametrize("name", ["Eastern", "", "../etc", "America"])
def test_an_unknown_zone_is_named(name):
    with pytest.raises(InputError, match="is not a time zone"):
        clock.time_zone(name)
