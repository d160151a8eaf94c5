"""The service keeps the findings up to date, and serves them."""

from api_kit import Api

WAREHOUSE = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG
    with DAG("warehouse", schedule=None, is_paused_upon_creation=False):
        BashOperator(task_id="load", bash_command="true")
"""
MART = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG
    with DAG("mart", schedule=None):
        ExternalTaskSensor(task_id="wait", external_dag_id="warehouse", external_task_id="load")
        BashOperator(task_id="query", bash_command="true", pool="db", pool_slots=2)
"""


def test_findings_follow_files_and_pools(home):
    home.write("mart.py", MART)
    # It loads last, and until then its DAG must not count as missing.
    home.write("warehouse.py", WAREHOUSE + "    import time; time.sleep(0.5)\n")
    home.start()
    api = Api(home)

    def reach(*codes):
        home.until(lambda: tuple(row["code"] for row in api.get("etesian/findings")["findings"]) == codes)

    home.until(lambda: api.get("dags")["total_entries"] == 2)
    reach("pool-too-small")
    (warning,) = api.get("dagWarnings", dag_id="mart")["dag_warnings"]
    assert (warning["warning_type"], warning["dag_display_name"]) == ("non-existent pool", "mart")
    assert warning["message"] == "task 'query' cannot start, since there is no pool 'db'"
    home.run("pools", "set", "db", 2, "")
    reach()
    assert api.get("dagWarnings") == {"dag_warnings": [], "total_entries": 0}
    assert "unknown-external-dag" not in home.service_log.read_text()

    # The finding is about a file that did not change.
    home.write("warehouse.py", WAREHOUSE.replace('"load"', '"staging.load"'))
    reach("unknown-external-task")
    served = api.get("etesian/findings", dag_id="mart")
    assert served == {"findings": home.rows("check", status=1), "total_entries": 1}
    assert api.get("etesian/findings", dag_id="warehouse")["findings"] == []
    assert api.get("etesian/findings", severity="warning")["findings"] == []
    home.until(lambda: "did you mean 'staging.load'?" in home.service_log.read_text())

    home.stop()
    home.start()
    api = Api(home)
    assert api.get("etesian/findings", dag_id="mart") == served

    (home.dags / "warehouse.py").unlink()
    reach("unknown-external-dag")
    home.write(".etesian-external-dags", "warehouse")
    reach()


def test_a_dag_with_an_error_still_runs(home):
    home.write("warehouse.py", WAREHOUSE.replace('"true"', '"true", on_retry_callback=lambda: None'))
    home.start()
    api = Api(home)
    home.until(lambda: api.get("etesian/findings", code="callback-signature", severity="error")["total_entries"])
    home.run("dags", "trigger", "warehouse")
    assert home.finished_runs("warehouse")[0]["state"] == "success"
