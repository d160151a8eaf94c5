"""Import paths from before providers were packages of their own, which lead to the installed provider."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# The old module under `airflow`, the new one under `airflow.providers`, and the classes whose name changed.
_MOVES = """
hooks.dbapi common.sql.hooks.sql
hooks.dbapi_hook common.sql.hooks.sql
hooks.docker_hook docker.hooks.docker
hooks.druid_hook apache.druid.hooks.druid
hooks.hive_hooks apache.hive.hooks.hive
hooks.http_hook http.hooks.http
hooks.jdbc_hook jdbc.hooks.jdbc
hooks.mssql_hook microsoft.mssql.hooks.mssql
hooks.mysql_hook mysql.hooks.mysql
hooks.oracle_hook oracle.hooks.oracle
hooks.postgres_hook postgres.hooks.postgres
hooks.presto_hook presto.hooks.presto
hooks.S3_hook amazon.aws.hooks.s3
hooks.samba_hook samba.hooks.samba
hooks.slack_hook slack.hooks.slack
hooks.sqlite_hook sqlite.hooks.sqlite
hooks.webhdfs_hook apache.hdfs.hooks.webhdfs
operators.check_operator common.sql.operators.sql CheckOperator=SQLCheckOperator
    ValueCheckOperator=SQLValueCheckOperator IntervalCheckOperator=SQLIntervalCheckOperator
    ThresholdCheckOperator=SQLThresholdCheckOperator
operators.docker_operator docker.operators.docker
operators.email smtp.operators.smtp
operators.email_operator smtp.operators.smtp
operators.generic_transfer common.sql.operators.generic_transfer
operators.hive_operator apache.hive.operators.hive
operators.http_operator http.operators.http SimpleHttpOperator=HttpOperator
operators.jdbc_operator jdbc.operators.jdbc
operators.mssql_operator microsoft.mssql.operators.mssql
operators.mysql_operator mysql.operators.mysql
operators.oracle_operator oracle.operators.oracle
operators.papermill_operator papermill.operators.papermill
operators.postgres_operator postgres.operators.postgres
operators.s3_file_transform_operator amazon.aws.operators.s3
operators.slack_operator slack.operators.slack
operators.sql common.sql.operators.sql
operators.sql_branch_operator common.sql.operators.sql BranchSqlOperator=BranchSQLOperator
operators.sqlite_operator sqlite.operators.sqlite
sensors.hive_partition_sensor apache.hive.sensors.hive_partition
sensors.http_sensor http.sensors.http
sensors.s3_key_sensor amazon.aws.sensors.s3
sensors.sql common.sql.sensors.sql
sensors.sql_sensor common.sql.sensors.sql
contrib.hooks.aws_hook amazon.aws.hooks.base_aws AwsHook=AwsBaseHook
contrib.hooks.aws_lambda_hook amazon.aws.hooks.lambda_function AwsLambdaHook=LambdaHook
contrib.hooks.bigquery_hook google.cloud.hooks.bigquery
contrib.hooks.ftp_hook ftp.hooks.ftp
contrib.hooks.gcs_hook google.cloud.hooks.gcs GoogleCloudStorageHook=GCSHook
contrib.hooks.mongo_hook mongo.hooks.mongo
contrib.hooks.redis_hook redis.hooks.redis
contrib.hooks.sftp_hook sftp.hooks.sftp
contrib.hooks.slack_webhook_hook slack.hooks.slack_webhook
contrib.hooks.snowflake_hook snowflake.hooks.snowflake
contrib.hooks.ssh_hook ssh.hooks.ssh
contrib.operators.bigquery_check_operator google.cloud.operators.bigquery
contrib.operators.bigquery_operator google.cloud.operators.bigquery BigQueryOperator=BigQueryExecuteQueryOperator
contrib.operators.bigquery_to_gcs google.cloud.transfers.bigquery_to_gcs
    BigQueryToCloudStorageOperator=BigQueryToGCSOperator
contrib.operators.databricks_operator databricks.operators.databricks
contrib.operators.gcs_to_bq google.cloud.transfers.gcs_to_bigquery
    GoogleCloudStorageToBigQueryOperator=GCSToBigQueryOperator
contrib.operators.kubernetes_pod_operator cncf.kubernetes.operators.pod
contrib.operators.sftp_operator sftp.operators.sftp
contrib.operators.slack_webhook_operator slack.operators.slack_webhook
contrib.operators.snowflake_operator snowflake.operators.snowflake
contrib.operators.spark_submit_operator apache.spark.operators.spark_submit
contrib.operators.sqoop_operator apache.sqoop.operators.sqoop
contrib.operators.ssh_operator ssh.operators.ssh
contrib.sensors.ftp_sensor ftp.sensors.ftp
contrib.sensors.sftp_sensor sftp.sensors.sftp
"""
_MOVED = {old: rest for old, *rest in map(str.split, _MOVES.replace("\n ", " ").strip().splitlines())}

# These hold several providers each, so the package's name has two parts.
_FAMILIES = ("apache", "atlassian", "cncf", "common", "dbt", "microsoft")


def install_hint(module: str | None) -> str | None:
    """How to get a missing module of a provider; None for any other module."""
    parts = (module or "").split(".")
    if parts[:2] != ["airflow", "providers"] or len(parts) < 3 or parts[2] == "standard":
        return None
    name = parts[2:4] if parts[2] in _FAMILIES else parts[2:3]
    return f"install the package apache-airflow-providers-{'-'.join(name)}"


class OldPathFinder:
    """A finder and loader for `sys.meta_path`."""

    @classmethod
    def install(cls) -> None:
        if cls not in sys.meta_path:
            sys.meta_path.append(cls)

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        known = name.startswith("airflow.") and name.removeprefix("airflow.") in _MOVED
        return ModuleSpec(name, cls) if known else None  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(old: ModuleType) -> None:
        path, *renames = _MOVED[old.__name__.removeprefix("airflow.")]
        new = _import_provider(old.__name__, f"airflow.providers.{path}")
        new_names = dict(rename.split("=") for rename in renames)

        def attribute(name: str) -> Any:
            if name == "__path__":
                raise AttributeError(name)
            return getattr(new, name if hasattr(new, name) else new_names.get(name, name))

        vars(old)["__getattr__"] = attribute


def _import_provider(old: str, new: str) -> ModuleType:
    try:
        return importlib.import_module(new)
    except ModuleNotFoundError as error:
        if not f"{new}.".startswith(f"{error.name}."):
            raise
        dropped = (error.name or "").count(".") > 3 or error.name == new
        remedy = "the installed provider no longer has it" if dropped else install_hint(new)
        raise ModuleNotFoundError(f"{old} has moved to {new}: {remedy}", name=new) from None
