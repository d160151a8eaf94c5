"""Each name is imported when it is asked for, so that a test depends only on those that it uses."""

import importlib

_MODULES = {
    "BaseOperatorLink": "airflow.sdk",
    "BashOperator": "airflow.providers.standard.operators.bash",
    "Context": "airflow.sdk",
    "DagSerialization": "airflow.serialization.serialized_objects",
    "EmptyOperator": "airflow.providers.standard.operators.empty",
    "GenericTransfer": "airflow.providers.common.sql.operators.generic_transfer",
    "NOTSET": "airflow.sdk.definitions._internal.types",
    "OperatorSerialization": "airflow.serialization.serialized_objects",
    "PythonOperator": "airflow.providers.standard.operators.python",
    "TriggerRule": "airflow.sdk",
    "remove_task_decorator": "airflow.sdk.definitions._internal.decorators",
    "timezone": "airflow.sdk",
}


def __getattr__(name):
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(importlib.import_module(_MODULES[name]), name)
