from etesian.operators.hitl_trigger import HITLTrigger
from etesian.runtime.approvals import HITLTriggerEventFailurePayload, HITLTriggerEventSuccessPayload
from etesian.utils.patching import share_names

__all__ = ["HITLTrigger", "HITLTriggerEventFailurePayload", "HITLTriggerEventSuccessPayload"]

share_names(__name__, "etesian.operators.hitl_trigger", "get_hitl_detail_content_detail update_hitl_detail_response")
