from etesian.authoring.graph import check_cycle

__all__ = ["check_cycle"]
