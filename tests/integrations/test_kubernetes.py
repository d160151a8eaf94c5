"""KubernetesPodOperator and `@task.kubernetes`, against a real API server."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from integrations_kit import BUILD, RELEASES, only_etesian, site_in
from integrations_kit import site as site
from kubernetes_kit import Kubernetes

POD_TEMPLATE = """
apiVersion: v1
kind: Pod
metadata: {name: from-template, namespace: default}
spec:
  containers: [{name: base, image: template-image, command: [echo, hello]}]
"""
POLICY = """
def pod_mutation_hook(pod):
    pod.metadata.annotations["cost-centre"] = "42"
"""


@pytest.fixture(scope="module")
def kubernetes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    # The containers' `python` has no Airflow.
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin"
    with (
        site_in(folder, "current", airflow=False) as ports,
        Kubernetes(BUILD / "kubernetes/bin", folder, ports.reserve_port, path) as cluster,
    ):
        yield cluster


def join(site, kubernetes):
    kubernetes.call("DELETE", "namespaces/default/pods?gracePeriodSeconds=0")
    site.until(lambda: not kubernetes.pods())
    kubernetes.pods_seen.clear()
    site.env["KUBECONFIG"] = str(kubernetes.config_file)
    site.connect("kubernetes_default", conn_type="kubernetes")


@pytest.fixture(scope="module", params=RELEASES)
def ran(request, kubernetes, tmp_path_factory):
    """What dags/pods.py left behind."""
    with site_in(tmp_path_factory.mktemp("pods"), request.param) as made:
        join(made, kubernetes)
        (made.out / "pod.yaml").write_text(POD_TEMPLATE)
        (made.path / "config").mkdir(exist_ok=True)
        (made.path / "config/airflow_local_settings.py").write_text(POLICY)
        # These tasks mostly wait.
        made.env["AIRFLOW__CORE__PARALLELISM"] = "12"
        made.add("pods.py")
        made.start()
        made.until(lambda: made.lines("xcoms"))
        seen = list(kubernetes.pods_seen.values())
        return SimpleNamespace(
            site=made,
            states=made.states("pods", made.first_run_id),
            xcoms=json.loads(made.lines("xcoms")[0]),
            pods=lambda task_id: [pod for pod in seen if pod["metadata"]["labels"]["task_id"] == task_id],
            left=[pod["metadata"] for pod in kubernetes.pods() if "deletionTimestamp" not in pod["metadata"]],
        )


def test_a_task_ends_as_its_pod_does(ran):
    ran.states.pop("report")
    assert ran.states == {
        **dict.fromkeys(("succeeds", "templated", "mapped", "decorated", "deferred", "reattaches"), "success"),
        **dict.fromkeys(("fails", "deferred_fails", "stopped"), "failed"),
        "skips": "skipped",
    }


def test_a_pod_is_labelled_with_its_task(ran):
    [pod] = ran.pods("succeeds")
    labels = dict(pod["metadata"]["labels"])
    assert labels.pop("run_id").startswith("scheduled__2024-03-05T0000000000-")
    assert labels.pop("airflow_version") in ("3.3.2", "2.11.2")
    assert labels == {
        "dag_id": "pods",
        "task_id": "succeeds",
        "try_number": "1",
        "kubernetes_pod_operator": "True",
        "airflow_kpo_in_cluster": "False",
        "team": "billing",
    }
    mapped = {
        pod["metadata"]["labels"]["map_index"]: pod["spec"]["containers"][0]["args"] for pod in ran.pods("mapped")
    }
    assert mapped == {"0": ["echo 0"], "1": ["echo 1"]}


def test_a_template_file_and_the_mutation_hook_shape_the_pod(ran):
    [pod] = ran.pods("templated")
    assert pod["spec"]["containers"][0]["image"] == "template-image"
    assert pod["metadata"]["annotations"]["cost-centre"] == "42"


def test_results_become_xcoms(ran):
    assert ran.xcoms == {
        "succeeds": {"rows": 3},
        "decorated": {"days": ["2024-03-05", "2024-03-05"]},
        "deferred": [5],
        "pod_name": ran.pods("succeeds")[0]["metadata"]["name"],
    }


def test_the_output_of_a_pod_is_in_the_log_of_its_task(ran):
    assert "the day is 2024-03-05" in ran.site.log_of("succeeds")
    assert "resumed in 42" in ran.site.log_of("deferred")


def test_a_retry_reattaches_to_the_pod_of_a_killed_try(ran):
    assert [pod["metadata"]["labels"]["try_number"] for pod in ran.pods("reattaches")] == ["1"]
    assert "Found matching pod" in ran.site.log_of("reattaches", try_number=2)


def test_only_the_pod_that_was_to_be_kept_is_left(ran):
    assert len(ran.pods("stopped")) == 1
    assert [(each["labels"]["task_id"], each["labels"]["already_checked"]) for each in ran.left] == [("fails", "True")]


LONG_POD = """
from airflow import DAG
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator

with DAG("long", schedule="@once", start_date=__import__("datetime").datetime(2024, 3, 5)):
    KubernetesPodOperator(task_id="waits", image="any", namespace="default", in_cluster=False, cmds=["sleep", "1000"],
                          termination_grace_period=0, deferrable={deferrable})
"""


def start_long_pod(site, kubernetes, deferrable):
    join(site, kubernetes)
    site.write("long.py", LONG_POD.format(deferrable=deferrable))
    site.start()
    [pod] = site.until(kubernetes.pods)
    site.until(lambda: pod["metadata"]["name"] in site.log_of("waits"))
    if deferrable:
        site.until(lambda: "Checking pod" in site.log_of("waits"))
    return pod


@only_etesian
@pytest.mark.parametrize("deferrable", [False, True])
def test_marking_a_task_deletes_its_pod(site, kubernetes, deferrable):
    if deferrable and site.release == "2024":
        pytest.skip("this release's trigger leaves the pod")
    start_long_pod(site, kubernetes, deferrable)
    site.run("tasks", "mark", "long", "waits", site.runs("long")[0]["run_id"], "failed")
    site.until(lambda: not kubernetes.pods())
    assert site.states("long") == {"waits": "failed"}


@only_etesian
def test_a_deferred_pod_outlives_a_restart(site, kubernetes):
    pod = start_long_pod(site, kubernetes, deferrable=True)
    site.stop()
    site.kill_all()
    site.start()
    site.until(lambda: site.log_of("waits").count("Checking pod") > 1)
    [kept] = kubernetes.pods()
    assert (kept["metadata"]["uid"], kept["metadata"].get("deletionTimestamp")) == (pod["metadata"]["uid"], None)
    assert site.states("long") == {"waits": "deferred"}
