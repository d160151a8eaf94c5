"""Pods that end in each way. Airflow 2 and 3 both run this file."""

import json
import os
import signal
from datetime import datetime, timedelta, timezone
from pathlib import Path

from airflow import DAG
from airflow.decorators import task
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
from kubernetes.client import models as k8s

DAY = datetime(2024, 3, 5, tzinfo=timezone.utc)
OUT = Path(os.environ["OUT"])
PLACE = {"image": "any", "namespace": "default", "in_cluster": False, "startup_timeout_seconds": 600}
SHELL = {**PLACE, "cmds": ["sh", "-c"]}
WITH_OUT = {
    "volumes": [k8s.V1Volume(name="out", host_path=k8s.V1HostPathVolumeSource(path=str(OUT)))],
    "volume_mounts": [k8s.V1VolumeMount(name="out", mount_path="/out")],
}


class Interrupted(KubernetesPodOperator):
    """Its process gets a signal in the first try, once its pod runs."""

    def __init__(self, *, by, **kwargs):
        super().__init__(**SHELL, **WITH_OUT, **kwargs)
        self.by = by

    def await_pod_completion(self, pod):
        mark = OUT / f"{self.task_id}-interrupted"
        if mark.exists():
            (OUT / f"{self.task_id}-go").touch()
        else:
            mark.touch()
            os.kill(os.getpid(), self.by)
        super().await_pod_completion(pod=pod)


class Resumes(KubernetesPodOperator):
    """Its pod cannot end before the task has deferred."""

    def __init__(self, *, script, task_id, **kwargs):
        wait = f"until [ -e /out/{task_id}-go ]; do sleep 0.2; done"
        super().__init__(
            task_id=task_id, arguments=[f"{wait}; {script}"], deferrable=True, **SHELL, **WITH_OUT, **kwargs
        )

    def defer(self, **kwargs):
        (OUT / f"{self.task_id}-go").touch()
        super().defer(**kwargs)


with DAG("pods", schedule="@daily", start_date=DAY, end_date=DAY, catchup=True) as dag:

    @task.kubernetes(**PLACE, do_xcom_push=True)
    def decorated(day, times):
        return {"days": [day] * times}

    @task(trigger_rule="all_done")
    def report(ti):
        values = {name: ti.xcom_pull(name) for name in ("succeeds", "decorated", "deferred")}
        values["pod_name"] = ti.xcom_pull("succeeds", key="pod_name")
        (OUT / "xcoms").write_text(json.dumps(values))

    KubernetesPodOperator(
        task_id="succeeds",
        arguments=['echo "the day is $DAY"; echo \'{"rows": 3}\' >/airflow/xcom/return.json'],
        env_vars={"DAY": "{{ ds }}"},
        labels={"team": "billing"},
        do_xcom_push=True,
        **SHELL,
    )
    KubernetesPodOperator(task_id="fails", arguments=["exit 3"], on_finish_action="delete_succeeded_pod", **SHELL)
    KubernetesPodOperator(task_id="skips", arguments=["exit 7"], skip_on_exit_code=7, **SHELL)
    KubernetesPodOperator(task_id="templated", pod_template_file=str(OUT / "pod.yaml"), in_cluster=False)
    KubernetesPodOperator.partial(task_id="mapped", **SHELL).expand(arguments=[["echo 0"], ["echo 1"]])
    decorated("{{ ds }}", times=2)
    Resumes(
        task_id="deferred", script="echo resumed in $((6 * 7)); echo [5] >/airflow/xcom/return.json", do_xcom_push=True
    )
    Resumes(task_id="deferred_fails", script="exit 3")
    Interrupted(
        task_id="reattaches",
        by=signal.SIGKILL,
        arguments=["until [ -e /out/reattaches-go ]; do sleep 0.2; done"],
        retries=1,
        retry_delay=timedelta(0),
    )
    Interrupted(task_id="stopped", by=signal.SIGTERM, arguments=["sleep 1000"], termination_grace_period=0)
    list(dag.tasks) >> report()
