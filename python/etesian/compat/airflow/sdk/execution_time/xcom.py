from etesian.runtime.xcom import XCom

__all__ = ["XCom"]
