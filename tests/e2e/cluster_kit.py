"""PostgreSQL, Redis, schedulers, an API server and workers, as real processes on one home's DAGs."""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path


class Cluster:
    """Each process writes to a log named after it. `prefix` is a command to start one under."""

    def __init__(self, home, postgres):
        self.home = home
        self.postgres = postgres
        self.processes = {}
        self.redis = None
        home.use_postgres(postgres.url)

    def start(self, name, *args, env=None, prefix=(), until=None, **options):
        with (self.home.path.parent / f"{name}.log").open("wb") as log:
            self.processes[name] = self.home.spawn(*args, env=env, prefix=prefix, stdout=log, stderr=log, **options)
        if until:
            self.expect(name, until)

    def log(self, name):
        return (self.home.path.parent / f"{name}.log").read_text()

    def expect(self, name, text, times=1):
        self.home.service_log = self.home.path.parent / f"{name}.log"
        self.home.until(lambda: self.log(name).count(text) >= times, timeout=60)

    def signal(self, name, how):
        self.processes[name].send_signal(how)

    def scheduler(self, name, active=True, **options):
        self.start(name, "scheduler", until="is running on" if active else "Standing by", **options)

    def use_celery(self, api_host="127.0.0.1", lease=30):
        self.redis_socket = self.postgres.folder / "redis"
        port = self.home.reserve_port()
        self.home.url = f"http://{api_host}:{port}"
        self.home.env |= {
            "AIRFLOW__CORE__EXECUTOR": "CeleryExecutor",
            "AIRFLOW__CELERY__BROKER_URL": f"redis+socket://{self.redis_socket}",
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{self.home.url}/execution/",
            "AIRFLOW__ETESIAN__WORKER_LEASE": str(lease),
            "AIRFLOW__API__HOST": api_host,
            "AIRFLOW__API__PORT": str(port),
            "no_proxy": "*",
        }
        self.start_redis()

    def start_redis(self):
        """It keeps nothing on disk, so a restart loses every message."""
        command = ["redis-server", "--port", "0", "--save", "", "--unixsocket", self.redis_socket]
        self.redis_socket.unlink(missing_ok=True)
        self.redis = subprocess.Popen(command, env=self.home.env, stdout=subprocess.DEVNULL)
        self.home.until(self.redis_socket.exists)

    def stop_redis(self):
        """It overwrites its environment, so the home does not know it as one of its own."""
        if self.redis:
            self.redis.kill()
            self.redis.wait()

    def restart_redis(self):
        self.stop_redis()
        self.start_redis()

    def worker(self, name, *args, env=None, **options):
        """Its database is one that does not exist, so any use of it would fail."""
        own = {"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": "postgresql://@/none?host=/nowhere", "WORKER": name}
        own["TMPDIR"] = tempfile.mkdtemp(dir=self.home.path)
        self.start(name, "celery", "worker", "-H", name, *args, env=own | (env or {}), until="is ready", **options)

    def kill_worker(self, name):
        """As a power cut would: with its tasks, and with no warning to any of them."""
        mark = os.fsencode(f"WORKER={name}")
        for how in signal.SIGSTOP, signal.SIGKILL:
            for pid in self.home.processes():
                with contextlib.suppress(OSError):
                    if mark in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
                        os.kill(pid, how)
        self.processes[name].wait()
