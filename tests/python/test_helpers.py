"""The functions under `airflow.utils`."""

import json
import os
import ssl
import subprocess
import time
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from email.mime.text import MIMEText
from zoneinfo import ZoneInfo

import jinja2
import pytest
from mail_kit import mail_server

from etesian.exceptions import AirflowConfigException, AirflowTaskTimeout
from etesian.hooks.notifier import BaseNotifier
from etesian.runtime.email import build_mime_message, send_email
from etesian.shims.dates import date_range
from etesian.shims.json_coders import WebEncoder, XComDecoder, XComEncoder
from etesian.utils import helpers
from etesian.utils.process import patch_environ, timeout


def test_collections():
    assert list(helpers.chunks([1, 2, 3], 2)) == [[1, 2], [3]]
    assert helpers.merge_dicts({"a": {"x": 1}, "b": 1}, {"a": {"y": 2}, "b": 2}) == {"a": {"x": 1, "y": 2}, "b": 2}
    nested = {"a": None, "b": [0, None], "c": {"d": ""}}
    assert helpers.prune_dict(nested) == {"b": [0], "c": {"d": ""}}
    assert helpers.prune_dict(nested, "truthy") == {}
    assert [list(part) for part in helpers.partition(str.isupper, "aBc")] == [["a", "c"], ["B"]]
    assert helpers.convert_camel_to_snake("LocalTaskJobID") == "local_task_job_id"
    assert (helpers.exactly_one(0, "x"), helpers.exactly_one(1, 1), helpers.at_most_one(0, None)) == (True, False, True)


@pytest.mark.parametrize("inner", [0.01, 30])
def test_an_outer_timeout_holds_during_and_after_an_inner_one(inner):
    with pytest.raises(AirflowTaskTimeout, match="outer"), timeout(0.5, "outer"):
        try:
            with timeout(inner, "inner"):
                time.sleep(10)
        except AirflowTaskTimeout as error:
            if "outer" in str(error):
                raise
        time.sleep(10)


def test_patch_environ_puts_things_back(monkeypatch):
    monkeypatch.setenv("KEPT", "before")
    with patch_environ({"KEPT": "during", "ADDED": "during"}):
        assert os.environ["KEPT"] == os.environ["ADDED"] == "during"
    assert (os.environ["KEPT"], os.environ.get("ADDED")) == ("before", None)


def test_send_email(tmp_path, monkeypatch):
    (tmp_path / "請求.csv").write_bytes(b"1,2\r\n")
    with mail_server() as server:
        monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
        for key, value in {"HOST": "127.0.0.1", "PORT": server.port, "STARTTLS": False}.items():
            monkeypatch.setenv(f"AIRFLOW__SMTP__SMTP_{key}", str(value))
        send_email("a@x.test; b@x.test", "失敗", "<b>風</b>", files=[tmp_path / "請求.csv"], bcc=["c@x.test"])
    [message] = server.messages
    assert server.recipients == ["a@x.test", "b@x.test", "c@x.test"]
    assert (message["Subject"], message["Bcc"]) == ("失敗", None)
    assert message.get_body().get_content().strip() == "<b>風</b>"
    assert [(it.get_filename(), it.get_content()) for it in message.iter_attachments()] == [("請求.csv", b"1,2\r\n")]


def test_ssl_context_none_accepts_a_self_signed_certificate(folder, monkeypatch):
    pem = folder.home / "server.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mail.test"
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with mail_server(tls) as server:
        for key, value in {"HOST": "127.0.0.1", "PORT": server.port, "SSL": True}.items():
            monkeypatch.setenv(f"AIRFLOW__SMTP__SMTP_{key}", str(value))
        with pytest.raises(ssl.SSLCertVerificationError):
            send_email("a@x.test", "default", "")
        monkeypatch.setenv("AIRFLOW__EMAIL__SSL_CONTEXT", "off")
        with pytest.raises(AirflowConfigException, match="default or none"):
            send_email("a@x.test", "off", "")
        monkeypatch.setenv("AIRFLOW__EMAIL__SSL_CONTEXT", "none")
        send_email("a@x.test", "none", "")
    assert [message["Subject"] for message in server.messages] == ["none"]


def test_date_range(folder):
    start = datetime(2024, 3, 5, tzinfo=timezone.utc)
    assert [at.day for at in date_range(start, start + timedelta(days=4), delta=timedelta(days=2))] == [5, 7, 9]
    assert [(at.month, at.day) for at in date_range(start, num=-3, delta="@monthly")] == [(2, 1), (3, 1), (3, 5)]


def test_date_range_follows_the_wall_clock(folder):
    paris = ZoneInfo("Europe/Paris")
    days = date_range(datetime(2024, 3, 30, tzinfo=paris), num=3, delta=-timedelta(days=1))
    assert [at.isoformat() for at in days[1:]] == ["2024-03-31T00:00:00+01:00", "2024-04-01T00:00:00+02:00"]
    assert [at.hour for at in date_range(datetime(2024, 10, 27, 1, tzinfo=paris), num=3, delta="@hourly")] == [1, 2, 3]
    with pytest.raises(ValueError, match="before its start_date"):
        date_range(days[1], days[0], delta="@daily")


def test_text_becomes_values():
    assert helpers.to_boolean("ON")
    assert helpers.render_template_as_native(jinja2.Template("[{{ a }}]"), {"a": 1}) == [1]


def test_mail_takes_arguments_by_position_and_parts_of_the_callers(folder):
    send_email("a@x.test", "a dry run", "", None, True)
    message, _ = build_mime_message("a@x.test", "b@x.test", "subject", "", mime_subtype="related")
    message.attach(MIMEText("more"))
    assert (message.get_content_type(), len(message.get_payload())) == ("multipart/related", 2)


def test_a_notifier_can_be_an_sla_miss_callback():
    sent = []

    class Notifier(BaseNotifier):
        template_fields = ("text",)
        text = "{{ task_list }} {{ slas }} {{ blocking_tis }}"

        def notify(self, context):
            sent.append(self.text)

    Notifier()(None, "late", "blocking", [1], [2])
    assert sent == ["late [1] [2]"]


def test_json_coders():
    assert json.dumps({"pair": (1, 2)}, cls=XComEncoder) == '{"pair": [1, 2]}'
    assert "".join(XComEncoder().iterencode({1})) == json.dumps({1}, cls=WebEncoder)
    assert json.dumps(object, cls=WebEncoder) == json.dumps(repr(object))
    value = {"at": datetime(2024, 3, 5, tzinfo=timezone.utc), "price": Decimal("1.5")}
    assert json.dumps(value, cls=WebEncoder) == '{"at": "2024-03-05T00:00:00+00:00", "price": 1.5}'
    assert json.loads(json.dumps(value, cls=XComEncoder), cls=XComDecoder) == value
