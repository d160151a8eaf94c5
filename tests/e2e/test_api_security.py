"""Sign-in, roles, secrets and limits."""

import base64
import contextlib
import http.client
import json
import re
import socket
import ssl
import subprocess
from urllib.parse import urlsplit

import deferral_kit
import pytest
from api_kit import Api, admin_password, send
from service_kit import expect_all_succeed, release, write_dag

ROLES = ["Viewer", "User", "Op", "Admin"]
SECRET = "hunter2-p@ss/word"


def connect(home):
    return socket.create_connection(("127.0.0.1", urlsplit(home.url).port), timeout=30)


def sign_in(home, username, password):
    return send(home.url, "POST", "/auth/token", {"username": username, "password": password}).status


def test_every_route_lets_in_its_role_and_no_lesser(home):
    for role in ROLES[:-1]:
        home.run("users", "create", "-u", role, "-p", "pw", "-r", role)
    home.start({"AIRFLOW__API__EXPOSE_CONFIG": "True"})
    clients = {role: Api(home, role, "pw") for role in ROLES[:-1]} | {"Admin": Api(home)}
    walked = {role: set() for role in ["Anyone", *ROLES]}
    for template, operations in clients["Admin"].description["paths"].items():
        for method, operation in operations.items():
            method, name, needed = method.upper(), operation["operationId"], operation["x-role"]
            path = re.sub(r"\{\w+\}", "1", template)
            if path.startswith("/api/v2/etesian/attempts/"):
                # These take the token of one attempt. Not even an Admin's will do.
                assert (send(home.url, method, path).status, clients["Admin"].raw(method, path).status) == (401, 410), (
                    name
                )
                continue
            walked[needed].add((method, name))
            for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": "etesian_session=wrong"}):
                assert (send(home.url, method, path, headers=headers).status == 401) == (needed != "Anyone"), name
            for role in ROLES if needed != "Anyone" else []:
                # The unknown parameter stops a request that is let in before it does anything.
                status = clients[role].raw(method, path, unknown=1).status
                assert status == (422 if ROLES.index(role) >= ROLES.index(needed) else 403), (name, role)
    assert {name for _, name in walked["Anyone"]} == {
        "create_token",
        "create_session",
        "get_health",
        "get_version",
        "get_openapi",
    }
    assert {name for method, name in walked["Viewer"] if method != "GET"} <= {
        *("logout", "change_password", "get_list_dag_runs_batch", "get_task_instances_batch", "plan"),
        *("favorite_dag", "unfavorite_dag"),
    }
    assert not [
        name for _, name in walked["Viewer"] | walked["User"] if re.search("variable|connection|user|config", name)
    ]
    options = clients["Op"].get("config", section="database")["sections"][0]["options"]
    assert {"key": "sql_alchemy_conn", "value": "< hidden >"} in options


@pytest.mark.sqlite_only
def test_users_and_their_tokens(home):
    home.start()
    password, admin = admin_password(home), Api(home)
    assert (home.path / "standalone_admin_password.txt").stat().st_mode & 0o777 == 0o600
    assert password not in home.service_log.read_text()
    home.run("users", "create", "-u", "佐藤", "-r", "Viewer", input="パスワード\r\n")
    assert "already" in home.run("users", "create", "-u", "佐藤", "-p", "x", "-r", "Op", status=1).stderr
    home.run("users", "create", "-u", "x", "-p", "x", "-r", "Boss", status=2)
    assert [(row["username"], row["roles"]) for row in home.rows("users", "list")] == [
        ("admin", ["Admin"]),
        ("佐藤", ["Viewer"]),
    ]
    viewer = Api(home, "佐藤", "パスワード")
    basic = {"Authorization": "Basic " + base64.b64encode("佐藤:パスワード".encode()).decode()}
    assert [send(home.url, "GET", path, headers=basic).status for path in ("/metrics", "/api/v2/dags")] == [200, 401]
    home.run("users", "delete", "-u", "佐藤")
    home.run("users", "create", "-u", "佐藤", "-p", "パスワード", "-r", "Viewer")
    viewer.get("dags", status=401)

    admin.post("etesian/users", {"username": "ann", "password": "first", "role": "Viewer"}, status=201)
    ann, other = Api(home, "ann", "first"), Api(home, "ann", "first")
    admin.patch("etesian/users/ann", {"role": "Op"})
    ann.get("variables")
    ann.post("etesian/session/password", {"old_password": "wrong", "new_password": "second"}, status=403)
    ann.post("etesian/session/password", {"old_password": "first", "new_password": "second"}, status=204)
    assert (ann.raw("GET", "dags").status, other.raw("GET", "dags").status) == (200, 401)
    home.run("users", "reset-password", "-u", "ann", "-p", "third")
    assert (ann.raw("GET", "dags").status, sign_in(home, "ann", "third")) == (401, 201)
    admin.delete("etesian/users/admin", status=409)
    admin.delete("etesian/users/ann", status=204)

    home.stop()
    stored = b"".join(file.read_bytes() for file in home.path.glob("etesian.db*"))
    assert b"$argon2id$" in stored
    assert not [secret for secret in (password, admin.token, "パスワード", "second") if secret.encode() in stored]
    home.start({"AIRFLOW__API_AUTH__JWT_EXPIRATION_TIME": "1"})
    brief = Api(home, "admin", password)
    home.until(lambda: brief.raw("GET", "dags").status == 401)


def test_wrong_passwords_are_limited_and_logged(home):
    home.run("users", "create", "-u", "ann", "-p", "right", "-r", "User")
    home.start()
    assert [sign_in(home, "ann", f"guess {number}") for number in range(6)] == [401] * 5 + [429]
    assert (sign_in(home, "ann", "right"), sign_in(home, "nobody", "x")) == (429, 401)
    assert Api(home).get("eventLogs", event="login_failed", owner="ann")["total_entries"] == 5


def test_a_browser_needs_its_csrf_token_and_stays_under_the_base_path(home):
    home.start({"AIRFLOW__API__BASE_URL": "https://example.test/flows/"})
    session, credentials = "/flows/api/v2/etesian/session", {"username": "admin", "password": admin_password(home)}
    assert send(home.url, "POST", session, credentials, {"Content-Type": "text/plain"}).status == 415
    reply = send(home.url, "POST", session, credentials)
    cookie, *attributes = reply.getheader("Set-Cookie").split("; ")
    assert {"Path=/flows/", "HttpOnly", "SameSite=Lax", "Secure"} <= set(attributes)
    policy = reply.getheader("Content-Security-Policy")
    assert ("default-src 'none'" in policy, "unsafe" in policy, reply.getheader("X-Content-Type-Options")) == (
        True,
        False,
        "nosniff",
    )

    def post(token):
        headers = {"Cookie": f"other=1; {cookie}", "X-CSRF-Token": token}
        return send(home.url, "POST", "/flows/api/v2/variables", {"key": "k", "value": "v"}, headers).status

    token = json.loads(reply.data)["csrf_token"]
    another = json.loads(send(home.url, "POST", session, credentials).data)["csrf_token"]
    assert [post(""), post(another), post(token)] == [403, 403, 201]
    assert send(home.url, "DELETE", session, headers={"Cookie": cookie, "X-CSRF-Token": token}).status == 204
    assert post(token) == 401


def test_a_secret_shows_nowhere(home):
    body = f"""
        command = "echo using {{{{ conn.db.password }}}} and [{{{{ conn.open.password }}}}] plain"
        step("t0", then=command) >> step("t1", then=command + "; false") >> step("t2", then=command)

        def leak():
            raise ValueError("bad password {SECRET}")

        PythonOperator(task_id="t3", python_callable=leak)
    """
    write_dag(home, "job", body=body)
    home.start()
    api = Api(home)
    extra = {"api_key": "extra-secret", "region": "tokyo"}
    api.post(
        "connections", {"connection_id": "db", "conn_type": "http", "password": SECRET, "extra": json.dumps(extra)}
    )
    api.post("connections", {"connection_id": "open", "conn_type": "http", "password": ""})
    api.post("variables", {"key": "my_token", "value": "variable-secret"})
    api.post("variables", {"key": "plain", "value": {"url": f"x://u:{SECRET}@h", "password": "inner-secret", "n": 1}})
    run = api.trigger("job", conf={"dsn": "u:variable-secret"})
    api.finished(run)

    paths = [
        "connections",
        "variables",
        "eventLogs",
        "dagSources/job",
        run,
        f"{run}/taskInstances",
        "etesian/dags/job/why",
    ]
    for task in ("t0", "t1", "t2", "t3"):
        one = f"{run}/taskInstances/{task}"
        paths += [one, f"{one}/tries", f"{one}/logs/1", f"etesian/{one}/logs/1", f"etesian/{one}/logs/1/download"]
    shown = b"".join(api.raw("GET", path).data for path in paths).decode()
    assert not re.findall(r"hunter2|(?:extra|variable|inner)-secret", shown)
    assert api.get(f"{run}/taskInstances/t0/xcomEntries/return_value")["value"] == "using *** and [] plain"
    assert "using *** and [] plain" in api.get(f"etesian/{run}/taskInstances/t1/logs/1")["text"]
    assert api.get(f"{run}/taskInstances/t3")["error"].endswith("bad password ***")
    log = f"etesian/{run}/taskInstances/t3/logs/1"
    at = (home.path / "logs/dag_id=job/run_id=r/task_id=t3/attempt=1.log").read_bytes().index(SECRET.encode())
    assert [api.get(log, offset=offset, limit=6)["text"] for offset in (at - 2, at + 1)] == ["d ***", ""]
    assert "using *** and [] plain" in api.get(f"{run}/taskInstances/t1")["rendered_fields"]["bash_command"]
    assert api.get("connections/open")["password"] == ""

    # What was shown can be edited and sent back.
    connection = api.get("connections/db")
    api.patch("connections/db", connection | {"host": "new", "extra": connection["extra"].replace("tokyo", "osaka")})
    [kept] = home.rows("connections", "get", "db")
    assert (kept["host"], kept["password"], kept["extra_dejson"]) == ("new", SECRET, extra | {"region": "osaka"})
    value = api.get("variables/plain")["value"]
    api.patch("variables/plain", {"key": "plain", "value": value.replace("@h", "@other")}, status=400)
    api.patch("variables/plain", {"key": "plain", "value": value.replace("1", "2")})
    assert json.loads(home.run("variables", "get", "plain").stdout) == {
        "url": f"x://u:{SECRET}@h",
        "password": "inner-secret",
        "n": 2,
    }


@pytest.mark.sqlite_only
def test_secrets_are_encrypted_at_rest(home):
    home.run("variables", "set", "plain", "variable-secret")
    home.run("connections", "add", "db", "--conn-uri", "http://u:conn-secret@h?key=extra-secret")
    key = home.path / "etesian.key"
    assert key.stat().st_mode & 0o777 == 0o600
    assert b"-secret" not in b"".join(file.read_bytes() for file in home.path.glob("etesian.db*"))

    key.rename(home.out / "key")
    assert "etesian.key" in home.run("variables", "get", "plain", status=1).stderr
    (home.out / "key").rename(key)
    home.run("rotate-fernet-key", env={"AIRFLOW__CORE__FERNET_KEY": "old"})
    key.unlink()
    home.run("rotate-fernet-key", env={"AIRFLOW__CORE__FERNET_KEY": "new,old"})
    home.run("variables", "get", "plain", env={"AIRFLOW__CORE__FERNET_KEY": "old"}, status=1)
    home.env["AIRFLOW__CORE__FERNET_KEY"] = "new"
    assert home.run("variables", "get", "plain").stdout == "variable-secret\n"
    assert home.rows("connections", "get", "db")[0]["password"] == "conn-secret"


def test_a_new_key_covers_the_arguments_of_waiting_triggers(home):
    deferral_kit.write_dag(home, 'Defer(task_id="t")')
    home.env["AIRFLOW__CORE__FERNET_KEY"] = "old"
    deferral_kit.start_run(home)
    deferral_kit.triggers_started(home, 1)
    both = {"AIRFLOW__CORE__FERNET_KEY": "new,old"}
    assert "stop the service" in home.run("rotate-fernet-key", env=both, status=1).stderr
    home.kill_all()
    home.until(lambda: "1 waiting trigger" in home.run("rotate-fernet-key", env=both, status=None).stdout)
    home.start({"AIRFLOW__CORE__FERNET_KEY": "new"})
    release(home)
    expect_all_succeed(home, "d")


def test_changes_are_audited_and_reads_are_not(home):
    write_dag(home, "job")
    home.start()
    api = Api(home)
    api.finished(api.trigger("job"))
    api.post("dags/job/clearTaskInstances", {"dry_run": True})
    api.post("dags/job/dagRuns", {"dag_run_id": "r"}, status=409)
    api.patch("dags/job/dagRuns/r/taskInstances/work", {"new_state": "failed"})
    home.run("dags", "delete", "job", input="n\n")
    home.run("dags", "pause", "job")
    home.run("variables", "set", "k", "private")
    events = api.get("eventLogs", excluded_events="login")["event_logs"]
    assert [(event["event"], event["dag_id"], event["run_id"], event["task_id"]) for event in events] == [
        ("trigger_dag_run", "job", "r", None),
        ("patch_task_instance", "job", "r", "work"),
        ("cli_dags_pause", "job", None, None),
        ("cli_variables_set", None, None, None),
    ]
    assert (events[1]["owner"], json.loads(events[1]["extra"])["new_state"]) == ("admin", "failed")
    assert json.loads(api.get(f"eventLogs/{events[3]['event_log_id']}")["extra"]) == {"key": "k"}


def test_limits_on_sizes_and_slow_clients(home):
    home.start({"AIRFLOW__ETESIAN__REQUEST_TIMEOUT": "2"})
    api = Api(home)
    with connect(home) as slow:
        slow.sendall(b"GET /api/v2/version HTTP/1.1\r\n")
        for request, status in [
            (b"POST /api/v2/variables HTTP/1.1\r\nContent-Length: 9000000\r\n\r\n", 413),
            (b"POST /api/v2/variables HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n900000\r\n", 413),
            (b"GET / HTTP/1.1\r\nX: " + b"x" * 20000 + b"\r\n\r\n", 431),
            (b"hello there\r\n\r\n", 400),
            (b"POST /auth/token HTTP/1.1\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n", 100),
        ]:
            with connect(home) as client:
                client.sendall(request)
                assert client.recv(12) == f"HTTP/1.1 {status}".encode()
        assert sign_in(home, "admin", "x" * 20000) == 413
        api.post("variables", b"[" * 5000, status=422)
        assert slow.recv(1) == b""


def test_idle_connections_cannot_shut_a_user_out(home):
    home.start()
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(connect(home)) for _ in range(550)]
        assert Api(home).get("dags")["dags"] == []
        assert idle[0].recv(1) == b""


def test_tls(home):
    certificate, key = home.out / "cert.pem", home.out / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    assert "ssl_key" in home.run("api-server", "-p", 0, "--ssl-cert", certificate, status=1).stderr
    assert (
        "ssl_key"
        in home.run("api-server", "-p", 0, "--ssl-cert", certificate, "--ssl-key", certificate, status=1).stderr
    )
    server = home.spawn(
        "api-server", "-p", 0, "--ssl-cert", certificate, "--ssl-key", key, stdout=subprocess.PIPE, text=True
    )
    with server.stdout:
        address = re.search(r"https://(\S+)/", server.stdout.readline())[1]
        context = ssl.create_default_context(cafile=certificate)
        with contextlib.closing(http.client.HTTPSConnection(address, context=context)) as connection:
            for _ in range(2):
                connection.request("GET", "/openapi.json")
                assert "/api/v2/dags" in json.load(connection.getresponse())["paths"]
        with pytest.raises((http.client.HTTPException, ConnectionError)):
            send(f"http://{address}", "GET", "/api/v2/version")
