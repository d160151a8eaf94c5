from etesian.shims.kerberos import get_kerberos_principal, renew_from_kt

__all__ = ["get_kerberos_principal", "renew_from_kt"]
