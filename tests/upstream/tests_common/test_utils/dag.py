from tests_common.sides import side

create_scheduler_dag = side.scheduled_form


def sync_dag_to_db(dag, bundle_name="testing", session=None):
    return side.store_dag(dag, bundle_name)


def sync_dags_to_db(dags, bundle_name="testing", session=None):
    return [side.store_dag(dag, bundle_name) for dag in dags]
