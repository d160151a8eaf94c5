from etesian.utils.json_coders import WebEncoder, XComDecoder, XComEncoder
from etesian.utils.json_coders import WebEncoder as AirflowJsonEncoder

__all__ = ["AirflowJsonEncoder", "WebEncoder", "XComDecoder", "XComEncoder"]
