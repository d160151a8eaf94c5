from etesian.operators.hitl import ApprovalOperator, HITLBranchOperator, HITLEntryOperator, HITLOperator, request_input
from etesian.utils.patching import share_names

__all__ = ["ApprovalOperator", "HITLBranchOperator", "HITLEntryOperator", "HITLOperator", "request_input"]

share_names(__name__, "etesian.operators.hitl", "upsert_hitl_detail")
