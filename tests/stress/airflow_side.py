"""Airflow's half of against_airflow.py. Its own DagRun decides every state; a task that it schedules is not run, but
is given the outcome that it would have.
"""

import json
import random
import sys
from datetime import UTC, datetime
from pathlib import Path

from airflow import settings
from airflow.dag_processing.bundles.manager import DagBundlesManager
from airflow.dag_processing.dagbag import DagBag, sync_bag_to_db
from airflow.models.serialized_dag import SerializedDagModel
from airflow.utils.db import initdb
from airflow.utils.state import DagRunState
from airflow.utils.types import DagRunTriggeredByType, DagRunType

OTHER_ORDERS = 16


def label(ti):
    return f"{ti.task_id} {ti.map_index}"


def play(dag, outcomes, next_to_finish):
    with settings.Session() as session:
        run = dag.create_dagrun(
            run_id="trial",
            run_after=datetime.now(UTC),
            run_type=DagRunType.MANUAL,
            triggered_by=DagRunTriggeredByType.TEST,
            state=DagRunState.RUNNING,
            session=session,
        )
        run.dag = dag
        before = None
        while run.state == DagRunState.RUNNING:
            for ti in run.update_state(session=session)[0]:
                ti.state = "scheduled"
            session.flush()
            tasks = run.get_task_instances(session=session)
            states = {label(ti): getattr(ti.state, "value", ti.state) for ti in tasks}
            # Tasks end only while the scheduler is at rest.
            if states == before and (running := [ti for ti in tasks if ti.state == "scheduled"]):
                for ti in next_to_finish(running):
                    ti.state = outcomes[label(ti)]
                session.flush()
            before = states
        ending = states | {"run": run.state.value}
        session.delete(run)
        session.commit()
    return ending


def endings(dag, seen):
    rank = {task: at for at, task in enumerate(seen["states"])}
    found = [play(dag, seen["outcomes"], lambda running: [min(running, key=lambda ti: rank.get(label(ti), 99))])]
    if found[0] != seen["states"]:
        dice = random.Random(1)
        for _ in range(OTHER_ORDERS):
            found.append(
                play(dag, seen["outcomes"], lambda running: dice.sample(running, dice.randint(1, len(running))))
            )
    return found


def main(exchange):
    initdb()
    DagBundlesManager().sync_bundles_to_db()
    bag = DagBag()
    assert not bag.import_errors, bag.import_errors
    sync_bag_to_db(bag, "dags-folder", None)
    dags = json.loads(exchange.read_text())
    exchange.write_text(json.dumps({key: endings(SerializedDagModel.get_dag(key), seen) for key, seen in dags.items()}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
