from etesian.utils.email import build_mime_message, get_email_address_list, send_email, send_email_smtp

__all__ = ["build_mime_message", "get_email_address_list", "send_email", "send_email_smtp"]
