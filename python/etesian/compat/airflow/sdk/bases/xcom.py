from etesian.runtime.xcom import BaseXCom

__all__ = ["BaseXCom"]
