from etesian.authoring.operator import BaseOperator as BaseOperator
from etesian.hooks.base import BaseHook as BaseHook
from etesian.sensors.base import BaseSensorOperator as BaseSensorOperator
from etesian.utils.types import NOTSET as NOTSET
from etesian.utils.types import ArgNotSet as ArgNotSet
from etesian.utils.types import is_arg_set as is_arg_set

AIRFLOW_V_3_0_PLUS = AIRFLOW_V_3_1_PLUS = AIRFLOW_V_3_1_3_PLUS = AIRFLOW_V_3_2_PLUS = AIRFLOW_V_3_3_PLUS = True
AIRFLOW_V_3_4_PLUS = False
