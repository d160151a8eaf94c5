from airflow.utils.dates import days_ago


def defaults():
    return {"start_date": days_ago(2)}
