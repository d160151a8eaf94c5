from etesian.utils.module_loading import reach_submodules

# Airflow 1.10 had these classes in the package itself.
reach_submodules(
    __name__,
    BaseSensorOperator="base",
    ExternalTaskSensor="external_task",
    TimeSensor="time_sensor",
    TimeDeltaSensor="time_delta",
)
