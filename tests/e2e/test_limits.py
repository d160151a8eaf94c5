"""Input that is too large is refused by name, and harms nothing else. tests/stress/limits.py has the dear cases."""

import os

from service_kit import write_dag


def test_a_huge_file_is_an_import_error_and_hides_no_other_dag(home):
    names = ["huge.py", "huge.yml", "huge.cpp", ".airflowignore"]
    for name in names:
        os.truncate(home.write(name, "# airflow DAG"), 65 << 20)
    write_dag(home, "sound")
    errors = home.rows("dags", "list-import-errors", status=None)
    assert sorted(os.path.basename(row["filepath"]) for row in errors) == sorted(names)
    assert all("size limit of 64 MiB" in row["error"] for row in errors)
    assert [row["dag_id"] for row in home.rows("dags", "list")] == ["sound"]


def test_a_huge_variable_fails_the_task_that_sets_it(home):
    body = """
        from airflow.sdk import Variable
        PythonOperator(task_id="work", python_callable=lambda: Variable.set("v", "x" * (65 << 20)))
    """
    write_dag(home, "hoard", body=body)
    assert "size limit of 64 MiB" in home.run("dags", "test", "hoard", status=1).stdout
