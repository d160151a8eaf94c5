from tests_common.sides import side

# XComs and rendered fields go with their runs.
clear_db_runs = clear_db_xcom = clear_rendered_ti_fields = side.forget_runs
clear_db_dags = clear_db_dag_bundles = clear_db_jobs = side.forget_dags


def clear_test_connections(add_default_connections_back=True):
    """`create_connection_without_db` removes its own."""


def parse_and_sync_to_db(folder, include_examples=False):
    from airflow.dag_processing.dagbag import DagBag

    bag = DagBag(str(folder))
    for dag in bag.dags.values():
        side.store_dag(dag)
    return bag
