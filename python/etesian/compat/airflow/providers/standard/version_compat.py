from etesian.authoring.operator import BaseOperator as BaseOperator
from etesian.hooks.base import BaseHook as BaseHook
from etesian.sensors.base import BaseSensorOperator as BaseSensorOperator

AIRFLOW_V_3_0_PLUS = AIRFLOW_V_3_1_PLUS = AIRFLOW_V_3_1_3_PLUS = True
AIRFLOW_V_3_2_PLUS = AIRFLOW_V_3_3_PLUS = AIRFLOW_V_3_4_PLUS = False
