from etesian.runtime.approvals import (
    HITLUser,
    get_hitl_detail_content_detail,
    update_hitl_detail_response,
    upsert_hitl_detail,
)

__all__ = ["HITLUser", "get_hitl_detail_content_detail", "update_hitl_detail_response", "upsert_hitl_detail"]
