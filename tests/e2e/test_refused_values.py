"""A value that PostgreSQL refuses fails only the task, the import or the command that it came from."""

import random
import string

from service_kit import daily, expect_all_succeed, release, started, write_dag


def noise(length, alphabet=string.ascii_letters):
    """Text that doesn't compress, since PostgreSQL compresses a key to make it fit its index."""
    return "".join(random.Random(length).choices(alphabet, k=length))


def import_errors(home):
    return home.run("dags", "list-import-errors", "-o", "json", status=None).stdout


def expect_the_rest_to_go_on(home, cluster):
    write_dag(home, "other", daily(1))
    expect_all_succeed(home, "other")
    assert cluster.processes["a"].poll() is None


def test_a_long_key_fails_its_task(home, cluster):
    body = f"""
    PythonOperator(task_id="returned", python_callable=lambda: {{{noise(3000)!r}: 1}}, multiple_outputs=True)
    PythonOperator(task_id="pushed", python_callable=lambda ti: ti.xcom_push({noise(3000)!r}, 1))
    step("beside")
    """
    write_dag(home, "d", daily(1), body)
    cluster.scheduler("a")
    home.finished_runs("d")
    assert home.states("d") == {"returned": "failed", "pushed": "failed", "beside": "success"}
    assert "its result cannot be stored: the database refused a value" in cluster.log("a")

    assert "shorten the key" in home.run("pools", "set", noise(3000), "1", "", status=1).stderr
    expect_the_rest_to_go_on(home, cluster)


def test_a_command_stores_a_refused_result_while_the_service_is_down(home, cluster):
    body = f"""
    def late():
        note("started", "late")
        while not os.path.exists(os.environ["OUT"] + "/go"):
            time.sleep(0.02)
        return {{{noise(3000)!r}: 1}}
    PythonOperator(task_id="late", python_callable=late, multiple_outputs=True)
    """
    write_dag(home, "d", daily(1), body)
    cluster.scheduler("a")
    started(home, 1)
    cluster.processes["a"].terminate()
    cluster.processes["a"].wait()
    release(home)
    home.until(lambda: home.run("pools", "set", "p", "1", "") and home.states("d") == {"late": "failed"})


def test_a_long_asset_fails_its_import(home, cluster):
    asset = f"Asset(name={noise(1500)!r}, uri={'s3://b/' + noise(1490)!r})"
    write_dag(home, "d", daily(1), f"step('work', outlets=[{asset}])")
    assert "what this file defines cannot be stored" in import_errors(home)
    cluster.scheduler("a")
    expect_the_rest_to_go_on(home, cluster)
    assert "shorten the key" in import_errors(home)


def test_a_record_that_the_core_makes_by_itself_stops_only_its_dag(home, cluster):
    # The asset fits its own index, and not that of the queue, whose key has the consumer's id too.
    asset = f"Asset(name={noise(1300)!r}, uri={'s3://b/' + noise(1290)!r})"
    write_dag(home, noise(200), f"schedule=[{asset}]")
    body = f"from airflow.operators.empty import EmptyOperator\nEmptyOperator(task_id='e', outlets=[{asset}])"
    write_dag(home, "producer", daily(1), body)
    assert "cannot be stored" not in import_errors(home)
    cluster.scheduler("a")
    cluster.expect("a", "DAG 'producer' is stopped")
    expect_the_rest_to_go_on(home, cluster)
    assert "producer.py" in import_errors(home)


def test_text_outside_the_encoding_fails_only_what_needs_it(home, cluster):
    cluster.postgres.query("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    home.use_postgres(cluster.postgres.url.replace("/postgres?", "/latin?"))
    body = r"""
    def fail():
        raise ValueError("\u5931\u6557")
    PythonOperator(task_id="error", python_callable=fail)
    PythonOperator(task_id="key", python_callable=lambda: {"\u9375": 1}, multiple_outputs=True)
    step("shown", then="echo {{ '%c' % 26085 }} > /dev/null")
    """
    write_dag(home, "d", daily(1), body)
    write_dag(home, "described", "description='売上'")
    write_dag(home, "named").rename(home.dags / "売上.py")
    cluster.scheduler("a")

    home.finished_runs("d")
    assert home.states("d") == {"error": "failed", "key": "failed", "shown": "success"}
    assert "encoding is UTF8" in home.run("dags", "trigger", "d", "-c", '{"a": "日"}', status=1).stderr
    expect_the_rest_to_go_on(home, cluster)
    errors = import_errors(home)
    assert "described.py" in errors
    assert "the file name" in errors


def test_a_file_name_outside_the_encoding_stops_no_command(home, cluster):
    cluster.postgres.query("CREATE DATABASE latin_names ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    home.use_postgres(cluster.postgres.url.replace("/postgres?", "/latin_names?"))
    write_dag(home, "named").rename(home.dags / "売上.py")

    for command in ("show", "test"):
        assert "there is no DAG 'named'" in home.run("dags", command, "named", status=1).stderr
        assert "the file name" in import_errors(home)
