from etesian.runtime.templater import Templater
from etesian.utils.jinja import FILTERS, NativeEnvironment, SandboxedEnvironment
from etesian.values.fields import LiteralValue

__all__ = ["FILTERS", "LiteralValue", "NativeEnvironment", "SandboxedEnvironment", "Templater"]
