from etesian.runtime.approvals import HITLTrigger, HITLTriggerEventFailurePayload, HITLTriggerEventSuccessPayload

__all__ = ["HITLTrigger", "HITLTriggerEventFailurePayload", "HITLTriggerEventSuccessPayload"]
