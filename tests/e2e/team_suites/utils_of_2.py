"""`conf` and `airflow.utils`, as in Airflow 2.11."""

import configparser
import functools
import io
import json
import logging
import os
import subprocess
import sys
import warnings
import zipfile
from datetime import datetime, timedelta, timezone

import jinja2
import pytest
from airflow import DAG
from airflow.configuration import conf
from airflow.exceptions import AirflowConfigException, AirflowException
from airflow.operators.empty import EmptyOperator
from airflow.utils import code_utils, dates, file, helpers, process_utils
from airflow.utils.dag_edges import dag_edges
from airflow.utils.edgemodifier import Label
from airflow.utils.log import logging_mixin
from airflow.utils.log.json_formatter import JSONFormatter
from airflow.utils.log.timezone_aware import TimezoneAware
from airflow.utils.singleton import Singleton
from airflow.utils.task_group import TaskGroup, task_group_to_dict
from airflow.utils.warnings import capture_with_reraise
from airflow.utils.weight_rule import db_safe_priority
from dateutil.relativedelta import relativedelta


def utc(*parts):
    return datetime(*parts, tzinfo=timezone.utc)


@pytest.mark.parametrize(
    ("section", "key", "value"),
    [
        ("kubernetes", "NAMESPACE", "default"),
        ("kubernetes_executor", "namespace", "default"),
        ("webserver", "base_url", "http://localhost:8080"),
        ("webserver", "dag_default_view", "grid"),
        ("core", "remote_log_conn_id", ""),
        ("core", "dag_concurrency", "16"),
        ("scheduler", "statsd_port", "8125"),
        ("smtp", "smtp_port", "25"),
        ("logging", "log_processor_filename_template", "{{ filename }}.log"),
    ],
)
def test_defaults_under_old_and_new_names(section, key, value):
    assert conf.get(section, key) == value


def test_a_setting_of_the_old_section_is_read_under_the_new(monkeypatch):
    monkeypatch.setenv("AIRFLOW__KUBERNETES__NAMESPACE", "etl")
    assert conf.get("kubernetes_executor", "namespace") == conf.get("kubernetes", "namespace") == "etl"


def test_as_dict(monkeypatch):
    monkeypatch.setenv("AIRFLOW__SHOP__SHARE", "5%")
    monkeypatch.setenv("AIRFLOW__SMTP__SMTP_PASSWORD", "hunter2")
    assert conf.as_dict(display_sensitive=True, display_source=True)["shop"]["share"][1] == "env var"
    assert conf.as_dict(display_sensitive=True)["smtp"]["smtp_password"] == "hunter2"
    assert conf.as_dict()["smtp"]["smtp_password"] == "< hidden >"
    assert conf.as_dict()["core"]["parallelism"] == "32"
    assert "shop" not in conf.as_dict(display_sensitive=True, include_env=False)
    with pytest.raises(ValueError, match="include_env"):
        conf.as_dict(include_env=False)


def test_changing_settings():
    conf.add_section("team")
    with pytest.raises(configparser.DuplicateSectionError):
        conf.add_section("team")
    conf.set("team", "Size", "3")
    conf.read_string("[team]\nnames = a, b\n")
    assert (conf.getsection("team"), conf["team"]["size"]) == ({"size": 3, "names": "a, b"}, "3")
    assert (conf.options("team"), dict(conf.items("team"))["names"]) == (["size", "names"], "a, b")
    assert conf.get_mandatory_list_value("team", "names") == ["a", "b"]
    assert "team" in conf.sections()
    conf.remove_option("team", "size")
    with pytest.raises(AirflowConfigException):
        conf.getint("team", "size", fallback=None)
    assert conf.remove_section("team")
    assert not conf.has_section("team")
    conf.set("core", "parallelism", "2")
    assert (conf.get("core", "parallelism"), conf.get_default_value("core", "parallelism")) == ("2", "32")
    conf.remove_option("core", "parallelism", remove_default=False)
    assert conf.getint("core", "parallelism") == 32


def test_what_conf_writes_can_be_read():
    conf.write(text := io.StringIO(), section="smtp")
    (parser := configparser.ConfigParser()).read_string(text.getvalue())
    assert parser["smtp"]["smtp_host"] == "localhost"


def test_dates():
    assert dates.round_time(utc(2024, 1, 2, 13), timedelta(days=1)) == utc(2024, 1, 3)
    assert dates.round_time(utc(2024, 1, 2, 12), timedelta(days=1)) == utc(2024, 1, 3)
    assert dates.round_time(utc(2024, 3, 9), relativedelta(months=1)) == utc(2024, 3, 1)
    assert dates.round_time(utc(2024, 1, 1), timedelta(days=1), utc(2024, 2, 1)) == utc(2024, 2, 1)
    units = [dates.infer_time_unit(each) for each in ([], [120], [121], [7201], [172801])]
    assert units == ["hours", "seconds", "minutes", "hours", "days"]
    assert dates.scale_time_units([90], "minutes") == [1.5]


def test_files(tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "a.zip", "w") as packed:
        packed.writestr("in/b.py", "import airflow.models  # DAG")
    assert file.correct_maybe_zipped(f"{archive}/in/b.py") == str(archive)
    assert file.correct_maybe_zipped("/no.zip/b.py") == "/no.zip/b.py"
    with file.open_maybe_zipped(f"{archive}/in/b.py") as text:
        (plain := tmp_path / "c.py").write_text(text.read() + "\nfrom airflow.utils import dates\nimport os\n")
    assert list(file.iter_airflow_imports(str(plain))) == ["airflow.models", "airflow.utils"]
    (other := tmp_path / "d.py").write_text("x = 1")
    assert [file.might_contain_dag(str(each), True) for each in (plain, other, archive)] == [True, False, True]
    assert file.find_dag_file_paths(tmp_path, True).count(str(plain)) == 1
    assert (
        code_utils.prepare_code_snippet(str(plain), 3, 1) == "   2 | from airflow.utils import dates\n>  3 | import os"
    )
    assert code_utils.get_python_source(functools.partial(utc, 1)).startswith("def utc(")


def test_helpers():
    assert helpers.render_template(jinja2.Template("{{ a }}"), {"a": [1]}, native=False) == "[1]"
    with pytest.raises(TypeError, match="twice arguments: a, b"):
        helpers.prevent_duplicates({"b": 1, "a": 1}, {"a": 2, "b": 2}, fail_reason="twice")
    with pytest.raises(AirflowException):
        helpers.validate_group_key("a.b")
    with pytest.raises(TypeError):
        helpers.validate_instance_args(utc(2024, 1, 1), {"year": str})
    assert db_safe_priority(2**40) == 2**31 - 1
    only = Singleton("Only", (), {})
    assert only() is only()
    with pytest.warns(UserWarning, match="again"), capture_with_reraise() as caught:
        warnings.warn("again", stacklevel=1)
    assert len(caught) == 1


def test_logging_parts(caplog):
    writer = logging_mixin.StreamLogWriter(logging.getLogger("team"), logging.INFO)
    print("\x1b[1mbold", "text", file=writer)
    (record,) = caplog.records
    formatter = JSONFormatter(json_fields=["levelname", "message"], extras={"team": "a"})
    assert json.loads(formatter.format(record)) == {"levelname": "INFO", "message": "bold text", "team": "a"}
    stamp = datetime.strptime(TimezoneAware().formatTime(record), "%Y-%m-%dT%H:%M:%S.%f%z")
    assert abs(stamp.timestamp() - record.created) < 0.01


def test_ending_processes():
    stubborn = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); print(flush=True); time.sleep(60)"
    with subprocess.Popen([sys.executable, "-c", stubborn], stdout=subprocess.PIPE, start_new_session=True) as child:
        child.stdout.readline()
        assert process_utils.reap_process_group(child.pid, logging.getLogger(), timeout=1) == {child.pid: -9}
    with pytest.raises(RuntimeError):
        process_utils.reap_process_group(os.getpgid(0), logging.getLogger())
    with subprocess.Popen(["sleep", "60"]) as child:
        process_utils.kill_child_processes_by_pids([child.pid])
        assert child.poll() is not None
    with pytest.raises(subprocess.CalledProcessError):
        process_utils.execute_in_subprocess_with_kwargs(["sh", "-c", "exit $N"], env={"N": "3"})


def test_the_graph_as_data():
    with DAG("drawn", schedule=None) as dag:
        with TaskGroup("g") as first:
            EmptyOperator(task_id="a"), EmptyOperator(task_id="b")
        with TaskGroup("h") as second:
            EmptyOperator(task_id="c")
        start, end = EmptyOperator(task_id="start"), EmptyOperator(task_id="end")
        start >> first >> second >> end
        start >> Label("direct") >> end
    assert [tuple(edge.values()) for edge in dag_edges(dag)] == [
        ("g.a", "g.downstream_join_id"),
        ("g.b", "g.downstream_join_id"),
        ("g.downstream_join_id", "h.upstream_join_id"),
        ("g.upstream_join_id", "g.a"),
        ("g.upstream_join_id", "g.b"),
        ("h.c", "h.downstream_join_id"),
        ("h.downstream_join_id", "end"),
        ("h.upstream_join_id", "h.c"),
        ("start", "end", "direct"),
        ("start", "g.upstream_join_id"),
    ]
    tree = task_group_to_dict(second)
    assert [child["id"] for child in tree["children"]] == ["h.c", "h.upstream_join_id", "h.downstream_join_id"]
    look = {"label": "c", "labelStyle": "fill:#000;", "style": "fill:#e8f7e4;", "rx": 5, "ry": 5}
    assert tree["children"][0]["value"] == look
