"""`email_on_failure` and `email_on_retry`, which run as a task's last callback so that a failed mail is seen."""

from __future__ import annotations

from typing import Any

from etesian.config.configuration import conf
from etesian.values.fields import as_list

_SUBJECT = "Airflow alert: {{ ti }}"
_BODY = """\
Task {{ ti.task_id | e }} of DAG {{ ti.dag_id | e }} failed in run {{ run_id | e }}.<br>
This was try {{ try_number }} of {{ max_tries + 1 }}, on {{ ti.hostname | e }}.<br>
{{ exception_html }}<br>
<a href="{{ ti.log_url | e }}">The log</a>
"""


def callbacks_of(owner: Any, event: str) -> list[Any]:
    """A task's or a DAG's callbacks for an event, in the order that the document lists them."""
    mail = _MAILS.get(event)
    sends = mail and getattr(owner, "email", None) and getattr(owner, mail.__name__)
    return as_list(getattr(owner, f"on_{event}_callback")) + ([mail] if sends else [])


def email_on_failure(context: Any) -> None:
    _send(context)


def email_on_retry(context: Any) -> None:
    _send(context)


_MAILS = {"failure": email_on_failure, "retry": email_on_retry}


def _send(context: Any) -> None:
    # The engine's copy of the error has its secrets masked, which the exception's own text has not.
    send(context, context["ti"].task.email, context["ti"].job.get("error") or "")


def send(context: Any, to: Any, error: str) -> None:
    import html

    from etesian.runtime import templating
    from etesian.runtime.email import send_email

    ti = context["ti"]
    names = context.copy()
    names.update(exception_html=html.escape(error), try_number=ti.try_number, max_tries=ti.max_tries)
    env = templating.jinja_environment(ti.task.dag, force_sandboxed=True)

    def render(setting: str, built_in: str) -> str:
        if not (path := conf.get("email", setting, fallback=None)):
            # The DAG's own environment may have other delimiters.
            return str(templating.render_value(built_in, names, templating.jinja_environment(None)))
        with open(path, encoding="utf-8-sig") as file:
            return str(templating.render_value(file.read(), names, env))

    send_email(to, render("subject_template", _SUBJECT), render("html_content_template", _BODY))
