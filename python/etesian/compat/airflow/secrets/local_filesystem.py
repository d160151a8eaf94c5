from etesian.runtime.secrets_backends import LocalFilesystemBackend, load_connections_dict, load_variables

__all__ = ["LocalFilesystemBackend", "load_connections_dict", "load_variables"]
