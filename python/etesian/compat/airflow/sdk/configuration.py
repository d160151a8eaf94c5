from etesian.config.configuration import AirflowConfigParser as AirflowSDKConfigParser
from etesian.config.configuration import conf

__all__ = ["AirflowSDKConfigParser", "conf"]
