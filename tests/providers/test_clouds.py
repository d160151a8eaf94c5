"""The cloud providers, against emulators, in a network namespace that has only loopback and dummy credentials."""

import contextlib
import json
import subprocess
from pathlib import Path

import pytest
from conftest import home as home
from operator_kit import DAY, as_named, write_dag

BUILD = Path(__file__).resolve().parents[2] / "build"
AWS, BIGQUERY = "http://127.0.0.1:5000", "http://127.0.0.1:9050"


class Offline:
    """A network namespace. The home's commands run in it from now on."""

    def __init__(self, home, cleanup):
        self._home, self._cleanup = home, cleanup
        script = "PATH=$PATH:/sbin ip link set lo up && echo up && exec sleep infinity"
        holder = self._spawn("unshare", "--map-root-user", "--net", "sh", "-c", script, stdout=subprocess.PIPE)
        assert holder.stdout.readline() == b"up\n"
        self._enter = ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]
        wrapper = home.path / "offline"
        wrapper.write_text(f'#!/bin/sh\nexec {" ".join(self._enter)} "{home.cli}" "$@"\n')
        wrapper.chmod(0o755)
        home.cli = wrapper
        # These packages take half a minute to compile, so the bytecode is kept.
        dropped = ("_proxy", "dontwritebytecode")
        home.env = {name: value for name, value in home.env.items() if not name.lower().endswith(dropped)}
        home.env |= {
            "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "300",
            "AIRFLOW__DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT": "300",
        }

    def _spawn(self, *command, **options):
        process = self._cleanup.enter_context(subprocess.Popen(command, **options))
        self._cleanup.callback(process.kill)
        return process

    def serve(self, port, program, *args):
        server = self._spawn(*self._enter, BUILD / "emulators/bin" / program, *args, env=self._home.env)
        probe = [*self._enter, "bash", "-c", f"exec 2>/dev/null 3<>/dev/tcp/127.0.0.1/{port}"]
        self._home.until(lambda: server.poll() is not None or subprocess.run(probe).returncode == 0, timeout=180)
        assert server.poll() is None

    def post(self, url, body):
        script = f"import requests; requests.post({url!r}, json={body!r}).raise_for_status()"
        subprocess.run([*self._enter, BUILD / "emulators/bin/python", "-c", script], env=self._home.env, check=True)

    def connect(self, conn_id, conn_type, **fields):
        self._home.env[f"AIRFLOW_CONN_{conn_id.upper()}"] = json.dumps({"conn_type": conn_type, **fields})

    def run(self, dag_id):
        """Asserts that the tasks end as their ids say, and returns what `report` wrote."""
        result = self._home.run("dags", "test", dag_id, DAY, status=None, timeout=600)
        print(result.stdout, result.stderr)
        as_named(self._home.states(dag_id))
        return json.loads(self._home.lines("return_value")[-1])


@pytest.fixture
def offline(home):
    with contextlib.ExitStack() as cleanup:
        yield Offline(home, cleanup)


def test_amazon_s3_and_lambda(home, offline):
    offline.serve(5000, "moto_server", "--host=127.0.0.1", "--port=5000")
    # Without Docker, moto answers a call with what it is told here.
    offline.post(f"{AWS}/moto-api/config", {"lambda": {"use_docker": False}})
    offline.post(f"{AWS}/moto-api/static/lambda-simple/response", {"results": ['{"total": 5}']})
    extra = {"endpoint_url": AWS, "region_name": "us-east-1"}
    offline.connect("aws_default", "aws", login="dummy", password="dummy-secret", extra=extra)
    body = f"""
        from airflow.hooks.S3_hook import S3Hook
        from airflow.providers.amazon.aws.hooks.base_aws import AwsBaseHook
        from airflow.providers.amazon.aws.operators import lambda_function, s3
        from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
        from airflow.sdk import BaseHook, ObjectStoragePath, task

        @task
        def success_role():
            iam = AwsBaseHook(client_type="iam").conn
            return iam.create_role(RoleName="r", AssumeRolePolicyDocument="{{}}")["Role"]["Arn"]

        @task
        def read(folder):
            (folder / "b.txt").write_text("two")
            by_hook = S3Hook().read_key("{DAY}/b.txt", "sales")
            return [by_hook, [(path.key, path.read_text()) for path in sorted(folder.iterdir())]]

        @task
        def folder(given):
            assert type(BaseHook.get_hook("aws_default")).__name__ == "AwsGenericHook"
            return given

        bucket = s3.S3CreateBucketOperator(task_id="success_bucket", bucket_name="sales")
        put = s3.S3CreateObjectOperator(task_id="success_put", s3_key="s3://sales/{{{{ ds }}}}/a.txt", data="風")
        wait = S3KeySensor(task_id="success_wait", bucket_key="s3://sales/{{{{ ds }}}}/*", wildcard_match=True)
        listing = s3.S3ListOperator(task_id="list", bucket="sales")
        stored = read(folder(ObjectStoragePath("s3://aws_default@sales/{{{{ ds }}}}")))
        bucket >> put >> wait >> listing >> stored
        bucket >> s3.S3CopyObjectOperator(
            task_id="failed_copy", source_bucket_key="s3://sales/none", dest_bucket_key="s3://sales/copy"
        )
        create = lambda_function.LambdaCreateFunctionOperator(
            task_id="success_function", function_name="sum", runtime="python3.12", handler="sum.main",
            role=success_role(), code={{"ZipFile": b"PK\\x05\\x06" + bytes(18)}},
        )
        call = lambda_function.LambdaInvokeFunctionOperator(task_id="call", function_name="sum", payload="{{}}")
        create >> call
        report(listing, stored.operator, call)
    """
    write_dag(home, "amazon", body)
    assert offline.run("amazon") == {
        "list": [f"{DAY}/a.txt"],
        "read": ["two", [[f"{DAY}/a.txt", "風"], [f"{DAY}/b.txt", "two"]]],
        "call": '{"total": 5}',
    }


@pytest.mark.parametrize(
    ("release", "create"), [("16.1.0", "BigQueryCreateEmptyTableOperator"), ("22.8.0", "BigQueryCreateTableOperator")]
)
def test_google_replaces_a_bigquery_table(home, offline, release, create):
    home.env |= {"HOME": str(home.path), "BQEMU_ENABLE_FORMAT_EXTENSIONS": "false"}
    unpack = "import duckdb_extensions; duckdb_extensions.import_extension('spatial')"
    subprocess.run([BUILD / "emulators/bin/python", "-c", unpack], env=home.env, check=True)
    offline.serve(9050, "bqemulator", "start", "--rest-host=127.0.0.1", "--grpc-host=127.0.0.1", "--log-level=warning")
    offline.post(f"{BIGQUERY}/bigquery/v2/projects/shop/datasets", {"datasetReference": {"datasetId": "master"}})
    stale = {"tableReference": {"tableId": "cities"}, "schema": {"fields": [{"name": "stale", "type": "INT64"}]}}
    offline.post(f"{BIGQUERY}/bigquery/v2/projects/shop/datasets/master/tables", stale)
    offline.connect("google_cloud_default", "google_cloud_platform", extra={"is_anonymous": True, "project": "shop"})
    home.env |= {"BIGQUERY_EMULATOR_HOST": BIGQUERY, "NO_GCE_CHECK": "true"}
    if release == "16.1.0":
        home.env["PYTHONPATH"] = str(BUILD / "google-16")
    home.write("src/sql/cities.sql", "select '大阪' as name, '{{ ds }}' as day")
    body = f"""
        import airflow.providers.google
        from airflow.providers.google.cloud.hooks.bigquery import BigQueryHook
        from airflow.providers.google.cloud.operators import bigquery

        assert airflow.providers.google.__version__ == "{release}"

        def look(ti):
            client = BigQueryHook().get_client(project_id="shop")
            # The emulator keeps a query's rows with its job, and not in its destination table.
            rows = client.get_job(ti.xcom_pull(task_ids="success_load")).result()
            columns = [field.name for field in client.get_table("master.cities").schema]
            link = ti.xcom_pull(task_ids="success_create", key="_link_BigQuery Table")
            note("return_value", json.dumps([columns, [list(row) for row in rows], link]))

        with TaskGroup("replace", prefix_group_id=False) as replace:
            delete = bigquery.BigQueryDeleteTableOperator(
                task_id="success_delete", deletion_dataset_table="shop.master.cities", ignore_if_missing=True
            )
            fields = [{{"name": name, "type": "STRING"}} for name in ("name", "day")]
            create = bigquery.{create}(
                task_id="success_create", project_id="shop", dataset_id="master", table_id="cities",
                table_resource={{"schema": {{"fields": fields}}, "description": "cities"}},
            )
            job = {{
                "query": "{{% include '/src/sql/cities.sql' %}}",
                "useLegacySql": False,
                "writeDisposition": "WRITE_EMPTY",
                "destinationTable": {{"projectId": "shop", "datasetId": "master", "tableId": "cities"}},
            }}
            load = bigquery.BigQueryInsertJobOperator(task_id="success_load", configuration={{"query": job}})
        delete >> create >> load
        replace >> PythonOperator(task_id="success_look", python_callable=look)
    """
    write_dag(home, "google_tables", body)
    columns, rows, link = offline.run("google_tables")
    assert (columns, rows) == (["name", "day"], [["大阪", DAY]])
    assert link.endswith("t=cities")


def test_docker_operators_render_and_a_decorated_function_stands_alone(home, offline):
    body = """
        import pickle, subprocess
        from airflow.providers.docker.operators.docker import DockerOperator
        from airflow.sdk import task

        def without_a_container(self, context):
            command = self.command.replace("/tmp/script", f"{OUT}/script")
            printed = subprocess.check_output(command, shell=True, env=os.environ | self.environment, text=True)
            return pickle.load(open(f"{OUT}/script.out", "rb")) if self.retrieve_output else printed

        DockerOperator.execute = without_a_container

        @task.docker(image="python:3")
        def decorated(day, times):
            return [day] * times

        plain = DockerOperator(task_id="success_plain", image="x", command="echo $DAY", environment={"DAY": "{{ ds }}"})
        report(plain, decorated("{{ ds }}", times=2).operator)
    """
    write_dag(home, "containers", body)
    assert offline.run("containers") == {"success_plain": f"{DAY}\n", "decorated": [DAY, DAY]}


def test_kubernetes_operators_build_their_pods(home, offline):
    config = {
        "clusters": [{"name": "c", "cluster": {"server": "http://127.0.0.1:1"}}],
        "contexts": [{"name": "c", "context": {"cluster": "c"}}],
        "current-context": "c",
    }
    offline.connect("kubernetes_default", "kubernetes", extra={"kube_config": json.dumps(config)})
    body = """
        import base64
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
        from airflow.sdk import task
        from kubernetes.client import models

        def describe(self, context):
            pod = self.build_pod_request_obj(context)
            container = pod.spec.containers[0]
            env = {each.name: each.value for each in container.env}
            script = base64.b64decode(env.pop("__PYTHON_SCRIPT", "")).decode()
            return [pod.metadata.labels["task_id"], container.image, env.get("DAY"), "def decorated(" in script]

        KubernetesPodOperator.execute = describe

        @task.kubernetes(image="python:3", namespace="jobs", do_xcom_push=True)
        def decorated():
            pass

        plain = KubernetesPodOperator(
            task_id="success_pod", namespace="jobs", do_xcom_push=True, image="load:{{ ds_nodash }}",
            env_vars=[models.V1EnvVar(name="DAY", value="{{ ds }}")],
        )
        report(plain, decorated().operator)
    """
    write_dag(home, "pods", body)
    assert offline.run("pods") == {
        "success_pod": ["success_pod", "load:20240305", DAY, False],
        "decorated": ["decorated", "python:3", None, True],
    }


def test_secrets_manager_comes_before_the_environment(home, offline):
    offline.serve(5000, "moto_server", "--host=127.0.0.1", "--port=5000")
    place = {"endpoint_url": AWS, "region_name": "us-east-1"}
    offline.connect("aws_default", "aws", login="dummy", password="dummy-secret", extra=place)
    login = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy-secret"}
    home.env |= {
        "AIRFLOW__SECRETS__BACKEND": "airflow.providers.amazon.aws.secrets.secrets_manager.SecretsManagerBackend",
        "AIRFLOW__SECRETS__BACKEND_KWARGS": json.dumps(place | login),
        "AIRFLOW_VAR_REGION": "south",
        "AIRFLOW_VAR_ELSEWHERE": "given",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    body = """
        from airflow.providers.amazon.aws.hooks.base_aws import AwsBaseHook
        from airflow.sdk import BaseHook, Variable, task

        @task
        def success_look():
            client = AwsBaseHook(client_type="secretsmanager").conn
            client.create_secret(Name="airflow/variables/region", SecretString="north")
            client.create_secret(Name="airflow/connections/db", SecretString='{"conn_type": "postgres", "host": "h"}')
            found = [Variable.get("region"), Variable.get("elsewhere"), BaseHook.get_connection("db").host]
            assert found == ["north", "given", "h"]

        success_look()
    """
    write_dag(home, "job", body)
    home.run("dags", "test", "job", timeout=600)
    assert home.run("variables", "get", "region", timeout=600).stdout == "north\n"
