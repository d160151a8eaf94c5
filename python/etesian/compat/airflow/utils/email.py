from etesian.runtime.email import (
    build_mime_message,
    get_email_address_list,
    send_email,
    send_email_smtp,
    send_mime_email,
)

__all__ = ["build_mime_message", "get_email_address_list", "send_email", "send_email_smtp", "send_mime_email"]
