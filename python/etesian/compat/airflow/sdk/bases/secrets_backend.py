from etesian.runtime.secrets_backends import BaseSecretsBackend

__all__ = ["BaseSecretsBackend"]
