from etesian.runtime.templater import Templater
from etesian.values.fields import LiteralValue

__all__ = ["LiteralValue", "Templater"]
