from etesian.utils.module_loading import reach_submodules

# Airflow 1.10 had these classes in the package itself.
reach_submodules(
    __name__,
    BaseHook="base",
    DbApiHook="dbapi_hook",
    HiveCliHook="hive_hooks",
    HiveMetastoreHook="hive_hooks",
    HiveServer2Hook="hive_hooks",
    JdbcHook="jdbc_hook",
    MsSqlHook="mssql_hook",
    OracleHook="oracle_hook",
    PrestoHook="presto_hook",
    SqliteHook="sqlite_hook",
    HttpHook="http_hook",
    MySqlHook="mysql_hook",
    PostgresHook="postgres_hook",
    S3Hook="S3_hook",
)
