from etesian.utils.refused import ApprovalOperator, HITLBranchOperator, HITLEntryOperator, HITLOperator

__all__ = ["ApprovalOperator", "HITLBranchOperator", "HITLEntryOperator", "HITLOperator"]
