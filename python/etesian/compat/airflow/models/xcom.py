from etesian.authoring.xcom_arg import XCOM_RETURN_KEY
from etesian.runtime.dag_model import XComModel
from etesian.runtime.xcom import MAX_XCOM_SIZE, BaseXCom, XCom
from etesian.values.fields import LazySequence as LazyXComSelectSequence

__all__ = ["MAX_XCOM_SIZE", "XCOM_RETURN_KEY", "BaseXCom", "LazyXComSelectSequence", "XCom", "XComModel"]
