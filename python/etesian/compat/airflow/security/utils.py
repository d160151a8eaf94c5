from etesian.shims.system import get_components, get_fqdn, replace_hostname_pattern

__all__ = ["get_components", "get_fqdn", "replace_hostname_pattern"]
