from etesian.runtime.approvals import HITLUser, upsert_hitl_detail

__all__ = ["HITLUser", "upsert_hitl_detail"]
