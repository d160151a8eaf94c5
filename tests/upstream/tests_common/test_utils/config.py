import contextlib
import os
from unittest import mock


@contextlib.contextmanager
def env_vars(overrides):
    """None unsets a variable."""
    with mock.patch.dict(os.environ, {name: str(value) for name, value in overrides.items()}):
        for name in [name for name, value in overrides.items() if value is None]:
            del os.environ[name]
        yield


def conf_vars(overrides):
    names = {
        f"AIRFLOW__{section}__{key}".upper().replace(".", "_"): value for (section, key), value in overrides.items()
    }
    return env_vars(names)
