from etesian.shims.db import initdb, merge_conn, resetdb
from etesian.shims.db import initdb as upgradedb
from etesian.shims.sessions import NEW_SESSION, create_session, provide_session

__all__ = ["NEW_SESSION", "create_session", "initdb", "merge_conn", "provide_session", "resetdb", "upgradedb"]
