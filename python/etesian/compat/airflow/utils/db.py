from etesian.utils.refused import NEW_SESSION, create_session, provide_session
from etesian.worker.in_process import initdb, merge_conn, resetdb
from etesian.worker.in_process import initdb as upgradedb

__all__ = ["NEW_SESSION", "create_session", "initdb", "merge_conn", "provide_session", "resetdb", "upgradedb"]
