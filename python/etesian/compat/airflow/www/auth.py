from etesian.shims.web_plugins import has_access
from etesian.shims.web_plugins import has_access as has_access_dag
from etesian.shims.web_plugins import has_access as has_access_view

__all__ = ["has_access", "has_access_dag", "has_access_view"]
