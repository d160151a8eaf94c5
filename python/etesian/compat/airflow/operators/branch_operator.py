from etesian.operators.branch import BaseBranchOperator

__all__ = ["BaseBranchOperator"]
