from etesian.authoring.graph import check_cycle
from etesian.authoring.graph import check_cycle as test_cycle

__all__ = ["check_cycle", "test_cycle"]
