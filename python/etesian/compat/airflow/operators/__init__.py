from etesian.authoring.operator import BaseOperator as BaseOperator
from etesian.utils.module_loading import reach_submodules

# Airflow 1.10 had these classes in the package itself.
reach_submodules(
    __name__,
    BashOperator="bash",
    PythonOperator="python",
    BranchPythonOperator="python",
    ShortCircuitOperator="python",
    DummyOperator="dummy",
    LatestOnlyOperator="latest_only",
    TriggerDagRunOperator="trigger_dagrun",
    SubDagOperator="subdag",
    EmailOperator="email",
    CheckOperator="check_operator",
    GenericTransfer="generic_transfer",
    HiveOperator="hive_operator",
    MsSqlOperator="mssql_operator",
    MySqlOperator="mysql_operator",
    PostgresOperator="postgres_operator",
    S3FileTransformOperator="s3_file_transform_operator",
    SimpleHttpOperator="http_operator",
    SlackAPIPostOperator="slack_operator",
    SqliteOperator="sqlite_operator",
    HttpSensor="sensors",
    S3KeySensor="sensors",
    SqlSensor="sensors",
    ExternalTaskSensor="sensors",
    BaseSensorOperator="sensors",
    TimeSensor="sensors",
    TimeDeltaSensor="sensors",
)
