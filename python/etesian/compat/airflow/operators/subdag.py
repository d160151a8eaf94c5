from etesian.utils.refused import SubDagOperator

__all__ = ["SubDagOperator"]
