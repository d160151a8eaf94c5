from etesian.shims.refused import NEW_SESSION, create_session, provide_session

__all__ = ["NEW_SESSION", "create_session", "provide_session"]
