"""Puts assets' updates to the partition mappers of a DAG."""

from __future__ import annotations

import contextlib
from typing import Any

from etesian import timezone
from etesian.authoring.partitions.mappers import keys_from
from etesian.authoring.timetables import Timetable, iso
from etesian.client.channel import Message
from etesian.config import settings
from etesian.values.assets import checked_partition_key


def mapped_updates(timetable: Timetable, updates: list[Message]) -> list[Message]:
    """An answer for each update. What a mapper raises concerns that update alone, as in Airflow."""
    limit = settings.integer("scheduler", "partition_mapper_max_downstream_keys", 1000)
    return [
        _mapped(timetable.get_partition_mapper(name=update["name"], uri=update["uri"]), update["partition"], limit)
        for update in updates
    ]


def _mapped(mapper: Any, partition: Message, usual_limit: int) -> Message:
    try:
        keys = [checked_partition_key(key) for key in keys_from(mapper, partition["key"])]
    except Exception as error:
        return {"fault": _words(error)}
    if len(keys) > (limit := mapper.max_downstream_keys or usual_limit):
        name = (
            "max_downstream_keys" if mapper.max_downstream_keys else "[scheduler] partition_mapper_max_downstream_keys"
        )
        return {"fault": f"it maps to {len(keys)} keys, and {name} is {limit}", "has_too_many": True}
    answer: Message = {"keys": [_about_run(mapper, key) for key in keys]}
    with contextlib.suppress(Exception):
        date = partition["date"] and timezone.parse(partition["date"])
        answer["carried_date"] = iso(mapper.carry_partition_date(date))
    return answer


def _about_run(mapper: Any, key: str) -> Message:
    about: Message = {"key": key}
    try:
        about["date"] = iso(mapper.to_partition_date(key))
    except Exception:
        about["has_unreadable_date"] = True
    if mapper.is_rollup:
        try:
            window = sorted(map(checked_partition_key, mapper.to_upstream(key)))
            about |= {"window": window, "needed": int(mapper.wait_policy.needed(len(window)))}
        except Exception as error:
            about["fault"] = _words(error)
    return about


def _words(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:1000].replace("\0", " ").encode(errors="replace").decode()
