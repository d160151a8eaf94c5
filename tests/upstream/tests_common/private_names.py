"""A pytest plugin that lets a test file be collected although it imports some of Airflow's private machinery.

Under etesian the file gets a placeholder for each such name. A test that uses one fails, and the others are judged.
Only the test files see them.
"""

import builtins
import importlib
import os
import uuid
from types import SimpleNamespace
from unittest import mock

_ANY = None
_STANDARD = "airflow.providers.standard"
_PRIVATE = {
    f"{_STANDARD}.operators.python": "_PythonVersionInfo _parse_version_info _pendulum_to_native_datetime",
    f"{_STANDARD}.utils.openlineage": _ANY,
    f"{_STANDARD}.utils.python_virtualenv": "_execute_in_subprocess _generate_pip_conf _use_uv",
    f"{_STANDARD}.utils.sensor_helper": _ANY,
    f"{_STANDARD}.utils.skipmixin": "_ensure_tasks",
    "airflow._shared.timezones.timezone": _ANY,
    "airflow.api_fastapi.execution_api.datamodels.hitl": _ANY,
    "airflow.api_fastapi.execution_api.datamodels.taskinstance": _ANY,
    "airflow.models.dagbundle": "DagBundleModel",
    "airflow.models.hitl": _ANY,
    "airflow.models.taskmap": _ANY,
    "airflow.models.dag_version": "DagVersion",
    "airflow.sdk._shared.serialization": _ANY,
    "airflow.sdk.api.datamodels._generated": _ANY,
    "airflow.sdk.bases.operator": "ExecutorSafeguard",
    "airflow.sdk.bases.skipmixin": "_ensure_tasks",
    "airflow.sdk.configuration": "initialize_secrets_backends",
    "airflow.sdk.definitions.asset": "_get_normalized_scheme _sanitize_uri",
    "airflow.sdk.definitions.asset.decorators": "_AssetMainOperator",
    "airflow.sdk.execution_time.comms": _ANY,
    "airflow.sdk.execution_time.secrets": _ANY,
    "airflow.sdk.execution_time.task_runner": "_evaluate_retry_policy _handle_current_task_failed run",
    "airflow.sdk.serde": _ANY,
    "airflow.serialization.definitions.assets": _ANY,
    "airflow.serialization.definitions.dag": _ANY,
    "airflow.serialization.definitions.mappedoperator": _ANY,
    "airflow.serialization.definitions.param": _ANY,
    "airflow.serialization.serde": _ANY,
    "airflow.serialization.serialized_objects": "BaseSerialization DagSerialization LazyDeserializedDAG",
    "tests_common.test_utils.compat": "DagSerialization OperatorSerialization",
    "tests_common.test_utils.mapping": _ANY,
}
_import = builtins.__import__


class PrivateMachinery(Exception):
    pass


class _Placeholder(type):
    def __call__(cls, *args, **kwargs):
        raise PrivateMachinery(cls.__name__)

    def __getattr__(cls, name):
        raise AttributeError(name) if name.startswith(("_", "pytest")) else PrivateMachinery(cls.__name__)


class _DagVersion:
    """Tests ask for it only because Airflow's `TaskInstance` needs the id of such a row."""

    @staticmethod
    def get_latest_version(dag_id, **_):
        return SimpleNamespace(id=uuid.uuid4())


def _member(module, name):
    if name == "DagVersion":
        return _DagVersion
    if name == "DagBundleModel":  # a row that a DAG's row must point to
        return mock.MagicMock()
    try:
        return getattr(_import(module, fromlist=[name]), name)
    except (ImportError, AttributeError):
        if _PRIVATE[module] is _ANY or name in _PRIVATE[module].split():
            return _Placeholder(f"{module}.{name}", (), {})
        raise ImportError(f"cannot import name {name!r} from {module!r}") from None


def _import_with_placeholders(name, globals=None, locals=None, fromlist=(), level=0):
    if fromlist == ("XComResult",) and "/unit/" in ((globals or {}).get("__file__") or ""):
        # The providers' tests of links script the supervisor with it, but also push that XCom.
        return SimpleNamespace(XComResult=SimpleNamespace)
    if fromlist and name in _PRIVATE and os.path.basename((globals or {}).get("__file__") or "").startswith("test_"):
        return SimpleNamespace(**{each: _member(name, each) for each in fromlist})
    return _import(name, globals, locals, fromlist, level)


def pytest_configure():
    if os.environ["UPSTREAM_SIDE"] == "etesian":
        builtins.__import__ = _import_with_placeholders
        # The tests of assets' names patch it, to try each database of Airflow's.
        importlib.import_module("airflow.sdk.definitions.asset").SQL_ALCHEMY_CONN = ""
