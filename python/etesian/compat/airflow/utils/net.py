from socket import getfqdn

from etesian.shims.system import get_host_ip_address, get_hostname

__all__ = ["get_host_ip_address", "get_hostname", "getfqdn"]
