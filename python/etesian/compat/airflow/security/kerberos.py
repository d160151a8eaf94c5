from etesian.shims.kerberos import get_kerberos_principal, renew_from_kt

# Airflow 2's spelling, which Spark's provider of that time imports.
get_kerberos_principle = get_kerberos_principal

__all__ = ["get_kerberos_principal", "get_kerberos_principle", "renew_from_kt"]
