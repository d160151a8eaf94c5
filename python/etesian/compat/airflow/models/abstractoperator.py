from airflow.sdk.definitions._internal.abstractoperator import *  # noqa: F403
