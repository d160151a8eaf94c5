"""Cosmos runs a dbt project on DuckDB."""

import shutil
import subprocess

import pytest
from integrations_kit import BUILD, HERE, ON_AIRFLOW, site_in

# Each release of Cosmos, and the virtualenv with an Airflow that it runs on.
CASES = [
    ("1.8.2", "2024"),
    ("1.10.3", "2024"),
    ("1.10.3", "current"),
    ("1.12.1", "current"),
    ("1.15.1", "2024"),
    ("1.15.1", "current"),
]
# It notes each call, and so shows when Cosmos has used its cache.
DBT = """#!/bin/sh
echo "$@" >>{calls}
exec {dbt} "$@"
"""


def prepare(site, cosmos):
    shutil.copytree(HERE / "dbt", site.out / "dbt")
    warehouse, profiles = site.out / "shop.duckdb", site.out / "dbt/profiles.yml"
    profiles.write_text(profiles.read_text().replace("WAREHOUSE", str(warehouse)))
    dbt = site.out / "noting-dbt"
    dbt.write_text(DBT.format(calls=site.out / "calls", dbt=BUILD / "tools/bin/dbt"))
    dbt.chmod(0o755)
    # Cosmos names a table in one way on Airflow 2, and in another on Airflow 3.
    table = "shop.main.totals" if site.dialect == 2 else "shop/main/totals"
    site.env |= {
        "PYTHONPATH": str(BUILD / f"cosmos-{cosmos}"),
        "DBT": str(dbt),
        "TABLE_URI": f"duckdb://{warehouse}/{table}",
        "AIRFLOW__COSMOS__CACHE_DIR": str(site.out / "cache"),
    }
    site.add("dbt.py")
    return warehouse


def totals_in(warehouse):
    script = "import duckdb, sys; print(duckdb.connect(sys.argv[1]).sql('select total from totals').fetchall())"
    return subprocess.check_output([BUILD / "tools/bin/python", "-c", script, warehouse], text=True).strip()


def ended(site, dag_id):
    [run] = site.until(lambda: [run for run in site.runs(dag_id) if run["state"] in ("success", "failed")])
    return site.states(dag_id, run["run_id"])


@pytest.mark.parametrize("cosmos, release", CASES)
def test_a_project_runs(tmp_path, cosmos, release):
    if ON_AIRFLOW and (cosmos, release) == ("1.10.3", "current"):
        pytest.skip("Airflow 3.3 cannot start with this release of Cosmos")
    with site_in(tmp_path, release) as site:
        warehouse = prepare(site, cosmos)
        site.start()
        site.until(lambda: any(call.startswith("test") for call in site.lines("calls")))
        assert ended(site, "whole") == dict.fromkeys(("orders_seed", "totals.run", "totals.test"), "success")
        assert totals_in(warehouse) == "[(18,)]"
        assert "day = '2024-03-05'" in site.rendered("whole", "totals.run")["compiled_sql"]
        site.until(lambda: site.lines("consumed"))

        site.run("dags", "trigger", "grouped")
        assert ended(site, "grouped") == {"shop.totals.run": "success", "shop.totals.test": "failed"}
        assert totals_in(warehouse) == "[(5,)]"
        assert len(site.runs("consumer")) == 1

        # Every task has imported the file, but only the first import had to ask dbt.
        assert sum(call.startswith("ls") for call in site.lines("calls")) == 2
        assert '"dbt_ls_compressed"' in site.run("variables", "get", "cosmos_cache__whole").stdout
