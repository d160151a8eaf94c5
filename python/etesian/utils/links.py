"""Links that an operator offers to a web page."""

from __future__ import annotations

import inspect
import logging
from typing import Any

_log = logging.getLogger(__name__)


class BaseOperatorLink:
    name: str
    operators: list[type] = []
    # False for the links of the built-in operators: the UI finds related DAGs without them.
    is_published = True

    @property
    def xcom_key(self) -> str:
        return f"_link_{type(self).__name__}"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        raise NotImplementedError(f"{type(self).__name__} must define get_link")


def url_of(link: Any, task: Any, ti: Any) -> str | None:
    # Before Airflow 2.3 a link was given the date.
    if "ti_key" in inspect.signature(link.get_link).parameters:
        url: str | None = link.get_link(task, ti_key=ti.key)
        return url
    return link.get_link(task, ti.logical_date)  # type: ignore[no-any-return]


def publish_links(ti: Any) -> None:
    """Leaves each of the task's links in its log, and in the XCom `_link_` + its name. None can fail the task."""
    for link in ti.task.operator_extra_links:
        try:
            if getattr(link, "is_published", True) and (url := url_of(link, ti.task, ti)):
                _log.info("%s: %s", link.name, url)
                ti.xcom_push(f"_link_{link.name}", str(url))
        except Exception as error:
            _log.warning("The link %s has no address: %r", type(link).__name__, error)
