from etesian.utils.module_loading import reach_submodules

# Airflow 1.10 had these classes in the package itself.
reach_submodules(
    __name__,
    BaseSensorOperator="base",
    ExternalTaskSensor="external_task",
    HivePartitionSensor="hive_partition_sensor",
    HttpSensor="http_sensor",
    S3KeySensor="s3_key_sensor",
    SqlSensor="sql_sensor",
    TimeSensor="time_sensor",
    TimeDeltaSensor="time_delta",
)
