from etesian.utils.module_loading import reach_submodules

# Airflow 1.10 had these classes in the package itself.
reach_submodules(
    __name__,
    BaseHook="base",
    HttpHook="http_hook",
    MySqlHook="mysql_hook",
    PostgresHook="postgres_hook",
    S3Hook="S3_hook",
)
