import importlib.util

import pytest

mark_common_msg_queue_test = pytest.mark.skipif(
    not importlib.util.find_spec("airflow.providers.common.messaging"), reason="needs the common-messaging provider"
)
