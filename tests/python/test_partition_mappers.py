"""The keys and dates that mappers give. The expected values are Airflow 3.3.2's."""

from datetime import datetime

import pytest

from etesian.authoring.partitions import mappers, temporal, waiting, windows
from etesian.authoring.partitions.parts import decode, encode
from etesian.authoring.partitions.timetables import PartitionedAssetTimetable
from etesian.values.assets import Asset

NAMES = vars(mappers) | vars(temporal) | vars(waiting) | vars(windows)
NEW_YORK = 'timezone="America/New_York"'


@pytest.mark.parametrize(
    ("mapper", "key", "mapped", "date"),
    [
        ("IdentityMapper()", "eu", "eu", None),
        ("FixedKeyMapper('all')", "eu", "all", None),
        ("AllowedKeyMapper(['eu'])", "eu", "eu", None),
        (f"StartOfHourMapper({NEW_YORK})", "2024-03-10T02:30:00", "2024-03-10T03", "2024-03-10T03:00:00-04:00"),
        (f"StartOfHourMapper({NEW_YORK})", "2024-11-03T01:30:00", "2024-11-03T01", "2024-11-03T01:00:00-05:00"),
        ("StartOfDayMapper(input_format='%Y%m%d%H%z')", "2024030100+0900", "2024-02-29", "2024-02-29T00:00:00+00:00"),
        ("StartOfWeekMapper()", "2021-01-03T12:00:00", "2020-12-28 (W53)", "2020-12-28T00:00:00+00:00"),
        ("StartOfMonthMapper()", "2024-02-29T12:00:00", "2024-02", "2024-02-01T00:00:00+00:00"),
        ("StartOfQuarterMapper()", "2024-12-31T12:00:00", "2024-Q4", "2024-10-01T00:00:00+00:00"),
        (
            "ProductMapper(IdentityMapper(), StartOfYearMapper())",
            "a|2024-05-01T00:00:00",
            "a|2024",
            "2024-01-01T00:00:00+00:00",
        ),
        (
            "ChainMapper(StartOfDayMapper(), StartOfYearMapper(input_format='%Y-%m-%d'))",
            "2024-05-01T00:00:00",
            "2024",
            "2024-01-01T00:00:00+00:00",
        ),
    ],
)
def test_a_key_is_mapped_and_dated(mapper, key, mapped, date):
    made = eval(mapper, NAMES)
    found = made.to_partition_date(mapped)
    assert (made.to_downstream(key), found and found.isoformat()) == (mapped, date)


@pytest.mark.parametrize(
    ("window", "count", "first", "last"),
    [
        ("HourWindow()", 60, "2024-03-01T00:00", "2024-03-01T00:59"),
        ("DayWindow(direction='backward')", 24, "2024-02-29T01:00", "2024-03-01T00:00"),
        ("WeekWindow()", 7, "2024-03-01T00:00", "2024-03-07T00:00"),
        ("MonthWindow()", 31, "2024-03-01T00:00", "2024-03-31T00:00"),
        ("MonthWindow(direction='backward')", 29, "2024-02-02T00:00", "2024-03-01T00:00"),
        ("QuarterWindow()", 3, "2024-03-01T00:00", "2024-05-01T00:00"),
        ("YearWindow(direction='backward')", 12, "2023-04-01T00:00", "2024-03-01T00:00"),
    ],
)
def test_a_window_has_its_members(window, count, first, last):
    members = [each.isoformat()[:16] for each in eval(window, NAMES).to_upstream(datetime(2024, 3, 1))]
    assert (len(members), members[0], members[-1]) == (count, first, last)


def test_a_day_on_which_the_clocks_go_forward_waits_for_23_hours():
    rollup = eval(f"RollupMapper(upstream_mapper=StartOfDayMapper({NEW_YORK}), window=DayWindow())", NAMES)
    assert len(rollup.to_upstream("2024-03-10")) == 23


def test_a_negative_minimum_counts_the_keys_that_may_be_missing():
    assert [waiting.MinimumCount(n).needed(5) for n in (2, 9, -1, -9)] == [2, 9, 4, 0]


def test_a_mapper_is_rebuilt_from_its_serialized_form():
    import etesian

    etesian.activate()
    fan_out = "FanOutMapper(upstream_mapper=StartOfWeekMapper(timezone='Asia/Tokyo'), window=WeekWindow())"
    rollup = "RollupMapper(upstream_mapper=IdentityMapper(), window=SegmentWindow('ab'), wait_policy=MinimumCount(1))"
    mapper = eval(f"ChainMapper({fan_out}, {rollup}, max_downstream_keys=3)", NAMES)
    assert decode(encode(mapper)) == mapper


def test_the_digest_follows_the_mappers_and_not_the_condition():
    a, b = Asset("a"), Asset("b")

    def digest(assets, **config):
        by_asset = {Asset.ref(name=name): mapper for name, mapper in config.items()}
        return PartitionedAssetTimetable(assets, by_asset).partition_form()["mappers"]

    assert digest(a & b) == digest(b | a) == digest(a & b, a=mappers.IdentityMapper())
    assert digest(a & b) != digest(a & b, a=mappers.FixedKeyMapper("x")) != digest(a & b, a=mappers.FixedKeyMapper("y"))
    with pytest.raises(TypeError, match="with a to_downstream"):
        digest(a, a=mappers.PartitionMapper())
