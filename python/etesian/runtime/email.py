"""Sending mail with the `[email]` and `[smtp]` settings."""

from __future__ import annotations

import contextlib
import re
import smtplib
import ssl
import sys
from collections.abc import Iterable, Mapping
from email.message import EmailMessage
from email.utils import formatdate
from pathlib import Path
from typing import Any

from etesian.config.configuration import conf
from etesian.exceptions import AirflowConfigException, AirflowNotFoundException
from etesian.runtime.connection import Connection
from etesian.utils.module_loading import import_string

Addresses = str | Iterable[str]


def get_email_address_list(addresses: Addresses) -> list[str]:
    if isinstance(addresses, str):
        return [address.strip() for address in re.split("[,;]", addresses) if address.strip()]
    return list(addresses)


def send_email(
    to: Addresses,
    subject: str,
    html_content: str,
    files: list[str] | None = None,
    dryrun: bool = False,
    cc: Addresses | None = None,
    bcc: Addresses | None = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    conn_id: str | None = None,
    custom_headers: Mapping[str, str] | None = None,
    **options: Any,
) -> Any:
    """Sends through `[email] email_backend`, which is given every argument and may count on that."""
    # A test may have mocked the default under Airflow's path.
    home = "airflow.utils.email" if "airflow.utils.email" in sys.modules else __name__
    backend = import_string(conf.chosen("email", "email_backend") or f"{home}.send_email_smtp")
    options.update(dryrun=dryrun, cc=cc, bcc=bcc, custom_headers=custom_headers)
    options.update(mime_subtype=mime_subtype, mime_charset=mime_charset)
    options["conn_id"] = conn_id or conf.get("email", "email_conn_id", fallback="smtp_default")
    options.setdefault("from_email", conf.get("email", "from_email", fallback=None))
    return backend(", ".join(get_email_address_list(to)), subject, html_content, files=files, **options)


def send_email_smtp(
    to: Addresses,
    subject: str,
    html_content: str,
    files: list[str] | None = None,
    dryrun: bool = False,
    cc: Addresses | None = None,
    bcc: Addresses | None = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    conn_id: str = "smtp_default",
    from_email: str | None = None,
    custom_headers: Mapping[str, str] | None = None,
) -> None:
    sender = conf.chosen("smtp", "smtp_mail_from") or from_email or "airflow@example.com"
    message, recipients = build_mime_message(
        sender, to, subject, html_content, files, cc, bcc, mime_subtype, mime_charset, custom_headers
    )
    if not dryrun:
        _deliver(message, sender, recipients, conn_id)


def build_mime_message(
    mail_from: str | None,
    to: Addresses,
    subject: str,
    html_content: str,
    files: list[str] | None = None,
    cc: Addresses | None = None,
    bcc: Addresses | None = None,
    mime_subtype: str = "mixed",
    mime_charset: str = "utf-8",
    custom_headers: Mapping[str, str] | None = None,
) -> tuple[EmailMessage, list[str]]:
    """The message, and everyone who is to receive it."""
    visible, copied, hidden = (get_email_address_list(addresses or ()) for addresses in (to, cc, bcc))
    headers = {"From": mail_from, "To": ", ".join(visible), "Cc": ", ".join(copied), "Date": formatdate(localtime=True)}
    headers["Subject"] = " ".join(subject.splitlines())
    message = EmailMessage()
    for header, value in (*headers.items(), *(custom_headers or {}).items()):
        del message[header]
        if value:
            message[header] = value
    message.set_content(html_content, subtype="html", charset=mime_charset, cte="base64")
    # Even with no files, since callers attach parts of their own.
    message.make_mixed()
    for path in map(Path, files or ()):
        content = path.read_bytes()
        message.add_attachment(content, "application", "octet-stream", filename=path.name, cid=f"<{path.name}>")
    message.set_type(f"multipart/{mime_subtype}")
    return message, visible + copied + hidden


def send_mime_email(
    e_from: str, e_to: Addresses, mime_msg: Any, conn_id: str = "smtp_default", dryrun: bool = False
) -> None:
    if not dryrun:
        _deliver(mime_msg, e_from, get_email_address_list(e_to), conn_id)


def _tls_context() -> ssl.SSLContext | None:
    """Given None, smtplib encrypts but accepts any certificate."""
    choice = conf.get("email", "ssl_context")
    if choice not in ("default", "none"):
        raise AirflowConfigException(f"the setting [email] ssl_context is {choice!r}: it must be default or none")
    return ssl.create_default_context() if choice == "default" else None


def _connect(encrypted: bool, tls: ssl.SSLContext | None) -> smtplib.SMTP:
    """As in Airflow, only a server that hangs up before its greeting is tried again, so no mail goes twice."""
    host = conf.get("smtp", "smtp_host", fallback="localhost")
    port = conf.getint("smtp", "smtp_port", fallback=25)
    limit = conf.getint("smtp", "smtp_timeout", fallback=30)

    def connect() -> smtplib.SMTP:
        if encrypted:
            return smtplib.SMTP_SSL(host, port, timeout=limit, context=tls)
        return smtplib.SMTP(host, port, timeout=limit)

    for _ in range(conf.getint("smtp", "smtp_retry_limit", fallback=5)):
        with contextlib.suppress(smtplib.SMTPServerDisconnected):
            return connect()
    return connect()


def _deliver(message: EmailMessage, sender: str, recipients: list[str], conn_id: str) -> None:
    user, password = (conf.get("smtp", key, fallback=None) for key in ("smtp_user", "smtp_password"))
    with contextlib.suppress(AirflowNotFoundException):
        connection = Connection.get(conn_id)
        user, password = connection.login or user, connection.password or password
    tls = _tls_context()
    encrypted = conf.getboolean("smtp", "smtp_ssl", fallback=False)
    with _connect(encrypted, tls) as server:
        if not encrypted and conf.getboolean("smtp", "smtp_starttls", fallback=True):
            server.starttls(context=tls)
        if user and password:
            server.login(user, password)
        server.send_message(message, sender, recipients)
