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
    ExternalTaskSensor="sensors",
    BaseSensorOperator="sensors",
    TimeSensor="sensors",
    TimeDeltaSensor="sensors",
)
