"""Where Airflow defines the operators that are etesian's own here. Lineage names them so, and settings match that."""

from __future__ import annotations

# Under `airflow.providers.standard` in Airflow 3, and under `airflow` in Airflow 2.
_CLASSES_BY_MODULE = {
    "decorators.bash": "_BashDecoratedOperator",
    "decorators.branch_external_python": "_BranchExternalPythonDecoratedOperator",
    "decorators.branch_python": "_BranchPythonDecoratedOperator",
    "decorators.branch_virtualenv": "_BranchPythonVirtualenvDecoratedOperator",
    "decorators.external_python": "_PythonExternalDecoratedOperator",
    "decorators.python": "_PythonDecoratedOperator",
    "decorators.python_virtualenv": "_PythonVirtualenvDecoratedOperator",
    "decorators.sensor": "DecoratedSensorOperator",
    "decorators.short_circuit": "_ShortCircuitDecoratedOperator",
    "operators.bash": "BashOperator",
    "operators.datetime": "BranchDateTimeOperator",
    "operators.empty": "EmptyOperator",
    "operators.hitl": "ApprovalOperator HITLBranchOperator HITLEntryOperator HITLOperator",
    "operators.latest_only": "LatestOnlyOperator",
    "operators.python": "BranchExternalPythonOperator BranchPythonOperator BranchPythonVirtualenvOperator "
    "ExternalPythonOperator PythonOperator PythonVirtualenvOperator ShortCircuitOperator",
    "operators.smooth": "SmoothOperator",
    "operators.subdag": "SubDagOperator",
    "operators.trigger_dagrun": "TriggerDagRunOperator",
    "operators.weekday": "BranchDayOfWeekOperator",
    "sensors.bash": "BashSensor",
    "sensors.date_time": "DateTimeSensor DateTimeSensorAsync",
    "sensors.external_task": "ExternalTaskMarker ExternalTaskSensor",
    "sensors.filesystem": "FileSensor",
    "sensors.python": "PythonSensor",
    "sensors.time": "TimeSensor TimeSensorAsync",
    "sensors.time_delta": "TimeDeltaSensor TimeDeltaSensorAsync WaitSensor",
    "sensors.weekday": "DayOfWeekSensor",
}


def module_in_airflow(operator: type, dialect: int) -> str:
    """A class that is not etesian's gives its real module."""
    if operator.__module__.startswith("etesian."):
        for module, names in _CLASSES_BY_MODULE.items():
            if operator.__name__ in names.split():
                if dialect == 3:
                    return f"airflow.providers.standard.{module}"
                return "airflow.sensors.time_sensor" if module == "sensors.time" else f"airflow.{module}"
    return operator.__module__
