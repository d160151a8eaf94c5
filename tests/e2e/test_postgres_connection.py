"""What can stand between etesian and PostgreSQL: a pooler, and a network that drops connections."""

import contextlib
import os
import select
import socket
import subprocess
import threading

import pytest
from postgres_kit import PROGRAMS
from service_kit import daily, expect_all_succeed, write_dag


@contextlib.contextmanager
def pooler(home, postgres, settings):
    """Gives the URL of a PgBouncer, on a socket beside the server's."""
    folder = postgres.folder
    (folder / "users").write_text('"etesian" ""\n')
    (folder / "pooler.ini").write_text(
        f"[databases]\npostgres = host={folder}\n[pgbouncer]\nunix_socket_dir = {folder}\nlisten_port = 6432\n"
        f"auth_type = trust\nauth_file = {folder}/users\n{settings}\n"
    )
    user = "postgres" if os.geteuid() == 0 else None
    with subprocess.Popen(["/usr/sbin/pgbouncer", "--quiet", folder / "pooler.ini"], user=user, cwd=folder) as process:
        try:
            home.until((folder / ".s.PGSQL.6432").exists)
            yield f"{postgres.url}&port=6432"
        finally:
            process.kill()


def search_paths(url, clients):
    """Asks on several connections at once, so that each of the pool's answers."""
    command = [PROGRAMS / "psql", "-XAt", url, "-c", "SELECT current_setting('search_path') FROM pg_sleep(0.3)"]
    askers = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(clients)]
    return {asker.communicate()[0].strip() for asker in askers}


@pytest.mark.parametrize(("size", "rotates"), [(1, 0), (3, 0), (2, 1)])
def test_a_pooler_in_transaction_mode_is_refused_and_left_as_it_was(home, cluster, size, rotates):
    settings = f"pool_mode = transaction\ndefault_pool_size = {size}\nserver_round_robin = {rotates}"
    with pooler(home, cluster.postgres, settings) as url:
        before = search_paths(url, size)
        home.use_postgres(url)
        for command in ("dags", "list"), ("scheduler",):
            assert "a pooler in transaction mode" in home.run(*command, status=1).stderr
        assert search_paths(url, size) == before == {'"$user", public'}


def test_a_pooler_in_session_mode_works(home, cluster):
    with pooler(home, cluster.postgres, "pool_mode = session") as url:
        home.use_postgres(url)
        write_dag(home, "d", daily(1))
        cluster.scheduler("a")
        expect_all_succeed(home, "d")


class Relay:
    """Carries connections to the server, and drops the one that sends the message for which `drops` is true."""

    def __init__(self, postgres, drops):
        self.folder, self.drops = postgres.folder, drops
        self.url = f"{postgres.url}&port=7432"
        self.listener = socket.create_server(str(self.folder / ".s.PGSQL.7432"), family=socket.AF_UNIX)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._carry, args=[self.listener.accept()[0]], daemon=True).start()

    def _carry(self, client):
        with contextlib.suppress(OSError), client, socket.socket(socket.AF_UNIX) as server:
            server.connect(str(self.folder / ".s.PGSQL.5432"))
            while message := (sender := select.select([client, server], [], [])[0][0]).recv(1 << 16):
                if sender is client and self.drops(message):
                    return
                (server if sender is client else client).sendall(message)


def test_a_scheduler_outlives_a_drop_at_each_step_of_taking_over(home, cluster):
    # One statement of each: opening the store, claiming the lead, the listeners, recovery, the first scan, a load.
    pending = [
        b"etesian_format",
        b"DELETE FROM leader",
        b"FROM listener",
        b"AS live",
        b"FROM dag_file ORDER",
        b"dag_version",
    ]

    def drops(message):
        return bool(pending and pending[0] in message and pending.pop(0))

    write_dag(home, "d", daily(1))
    relay = Relay(cluster.postgres, drops)
    with relay.listener:
        cluster.scheduler("a", env={"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": relay.url})
        expect_all_succeed(home, "d")
    assert pending == []
    assert home.lines("started") == ["work"]
    assert cluster.processes["a"].poll() is None


def test_a_scheduler_that_cannot_connect_at_its_start_says_so_and_ends(home):
    home.use_postgres(f"postgresql://@/none?host={home.out}")
    assert "cannot connect to PostgreSQL" in home.run("scheduler", status=1).stderr
