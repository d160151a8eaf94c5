from etesian.utils.email import get_email_address_list, send_email, send_email_smtp

__all__ = ["get_email_address_list", "send_email", "send_email_smtp"]
