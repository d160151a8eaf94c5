from etesian.operators.hitl import ApprovalOperator, HITLBranchOperator, HITLEntryOperator, HITLOperator

__all__ = ["ApprovalOperator", "HITLBranchOperator", "HITLEntryOperator", "HITLOperator"]
