"""What plugins for Airflow 2's Flask application import. They load, and their pages are never served."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from etesian.authoring.by_hand import refused

_INSTEAD = "etesian has no Flask application; serve the page yourself, on top of the REST API"


def has_access(*args: Any, **kwargs: Any) -> Callable[[Any], Any]:
    return lambda view: refused(f"the view {view.__name__}", _INSTEAD)


def action_logging(view: Any) -> Any:
    return has_access()(view)


class csrf:
    @staticmethod
    def exempt(view: Any) -> Any:
        return view


class AirflowBaseView:
    """A plugin makes its views while it is imported, and Databricks' operators import their provider's plugin."""

    render_template = refused("a view of a Flask plugin", _INSTEAD)


class AirflowApp:
    __init__ = refused("Airflow's web application", _INSTEAD)


create_app = cached_app = refused("Airflow's web application", _INSTEAD)


def get_attr_renderer() -> dict[str, Any]:
    """Operators ask which highlighters the UI has."""
    return {}
