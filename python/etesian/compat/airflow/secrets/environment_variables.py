from etesian.runtime.secrets_backends import EnvironmentVariablesBackend

__all__ = ["EnvironmentVariablesBackend"]
