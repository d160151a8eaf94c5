from etesian.operators.hitl import ApprovalOperator, HITLBranchOperator, HITLEntryOperator, HITLOperator, request_input

__all__ = ["ApprovalOperator", "HITLBranchOperator", "HITLEntryOperator", "HITLOperator", "request_input"]
