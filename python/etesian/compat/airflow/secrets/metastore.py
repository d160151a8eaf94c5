from etesian.runtime.secrets_backends import MetastoreBackend

__all__ = ["MetastoreBackend"]
