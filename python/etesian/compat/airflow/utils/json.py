from etesian.shims.json_coders import WebEncoder, XComDecoder, XComEncoder
from etesian.shims.json_coders import WebEncoder as AirflowJsonEncoder

__all__ = ["AirflowJsonEncoder", "WebEncoder", "XComDecoder", "XComEncoder"]
