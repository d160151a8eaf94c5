"""Every row of the recorded template table, through a real attempt and real Jinja."""

import json
import sys
from pathlib import Path

import pytest

TABLES = Path(__file__).parents[2] / "conformance/tables"
CONTEXTS = json.loads((TABLES / "template_contexts.json").read_text(encoding="utf-8"))
ROWS = [json.loads(line) for line in (TABLES / "templates.jsonl").read_text(encoding="utf-8").splitlines()]
# Airflow ignores xcom_pull's `default` here.
SENSIBLE = {"{{ ti.xcom_pull(task_ids='absent', default='fallback') }}": "fallback"}


@pytest.fixture(scope="module")
def warm(shared_worker):
    shared = CONTEXTS["scheduled"]
    shared_worker.write(f"""
        import pendulum

        class Show(BaseOperator):
            template_fields = ["text"]

            def render_template_fields(self, context, jinja_env=None):
                self.text = context["ti"].job["template"]
                super().render_template_fields(context, jinja_env)

            def execute(self, context):
                return self.text

        start = pendulum.datetime(2024, 1, 1, tz={shared["timezone"]!r})
        with DAG({shared["dag_id"]!r}, start_date=start, params={shared["params"]!r}):
            Show(task_id={shared["task_id"]!r}, owner={shared["owner"]!r})
    """)
    return shared_worker.warm()


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["id"])
def test_row(worker, warm, row):
    if "day_of_week" in row["template"] and sys.version_info < (3, 11):
        pytest.skip("Python 3.10 prints an IntEnum by name, in Airflow too")
    given = CONTEXTS[row["context"]]
    worker.store.variables = given["variables"]
    worker.store.connections = {name: {"conn_id": name, **fields} for name, fields in given["connections"].items()}
    for task_id, values in given["xcoms"].items():
        for key, value in values.items():
            worker.store.push(task_id, key, json.dumps(value), given["run_id"])
    instance = {name: given[name] for name in ("dag_id", "task_id", "try_number", "map_index")}

    child = worker.do(
        parent=warm, run=given | {"conf": json.dumps(given["conf"])}, template=row["template"], **instance
    )

    if row.get("error"):
        assert child.done["outcome"] == "failed"
        assert "The template field 'text' of Show cannot be rendered" in child.output
    else:
        assert child.result == (SENSIBLE[row["template"]] if "suspect" in row else row["expected"])
