from etesian.shims.sessions import NEW_SESSION, create_session, find_session_idx, provide_session

__all__ = ["NEW_SESSION", "create_session", "find_session_idx", "provide_session"]
