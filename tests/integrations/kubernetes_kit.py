"""A real Kubernetes API server, and a stand-in for the kubelet of its one node.

The stand-in pulls no image. It runs each container's command on this machine's programs, in namespaces of its own for
processes and mounts, and it serves the logs and `exec`. It knows `env` values, and `emptyDir` and `hostPath` volumes.
"""

import base64
import contextlib
import hashlib
import http.server
import json
import os
import select
import signal
import ssl
import subprocess
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from datetime import datetime, timedelta, timezone
from pathlib import Path

TOKEN = "test-token"
NODE = "stand-in"
# It becomes process 1. It is given the root to build, pairs of a folder and its mount point, `--` and the command.
ENTER_CONTAINER = """
set -e
root=$1
shift
mount -t tmpfs root "$root"
for entry in /*; do
  case $entry in /proc | /sys | /tmp) mkdir "$root$entry"; continue ;; esac
  if [ -L "$entry" ]; then cp -P "$entry" "$root"
  elif [ -d "$entry" ]; then mkdir "$root$entry"; mount --rbind "$entry" "$root$entry"; fi
done
mount -t proc proc "$root/proc"
while [ "$1" != -- ]; do mkdir -p "$root$2"; mount --bind "$1" "$root$2"; shift 2; done
shift
exec chroot "$root" sh -c 'echo started; exec "$@"' - "$@"
"""


def now():
    return datetime.now(timezone.utc)


def in_seconds(instant):
    return instant.strftime("%Y-%m-%dT%H:%M:%SZ")


class Kubernetes:
    """`config_file` is a kubeconfig. `pods_seen` has every pod as it was first seen, deleted or not."""

    def __init__(self, programs, folder, reserve_port, path):
        """`programs` holds etcd and kube-apiserver, and `path` is the PATH of containers."""
        self.folder, self.path, self.pods_seen = folder, path, {}
        self._programs, self._reserve_port, self._pods = programs, reserve_port, {}
        self._ending = contextlib.ExitStack()
        self._stopping = threading.Event()
        self.config_file = folder / "kubeconfig"

    def __enter__(self):
        with self._ending:
            self._start_api_server()
            self._start_kubelet()
            self._ending = self._ending.pop_all()
        return self

    def __exit__(self, *_):
        self._ending.close()

    def call(self, method, path, body=None):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": kind}
        request = urllib.request.Request(f"{self.url}/api/v1/{path}", body and json.dumps(body).encode(), headers)
        request.method = method
        with self._opener.open(request, timeout=60) as reply:
            return json.load(reply)

    def pods(self, **labels):
        selector = urllib.parse.quote(",".join(f"{name}={value}" for name, value in labels.items()))
        return self.call("GET", f"pods?labelSelector={selector}")["items"]

    def container(self, namespace, pod, name):
        return self._pods[namespace, pod].containers[name]

    def _spawn(self, program, *arguments):
        with (self.folder / f"{program}.log").open("wb") as log:
            child = subprocess.Popen([self._programs / program, *arguments], cwd=self.folder, stdout=log, stderr=log)
        self._ending.callback(child.wait)
        self._ending.callback(child.kill)
        return child

    def _start_api_server(self):
        etcd, peer, self.url = (f"{each}://127.0.0.1:{self._reserve_port()}" for each in ("http", "http", "https"))
        subprocess.run(["openssl", "genrsa", "-out", self.folder / "accounts.key", "2048"], check=True)
        (self.folder / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n")
        self._spawn(
            "etcd", f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}", f"--listen-peer-urls={peer}"
        )
        server = self._spawn(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            f"--secure-port={self.url.rpartition(':')[2]}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--cert-dir=.",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-account-issuer=test",
            "--service-cluster-ip-range=198.51.100.0/24",
            "--disable-admission-plugins=ServiceAccount",
            # So that an `exec` reaches the kubelet as a WebSocket, and not as SPDY.
            "--feature-gates=TranslateStreamCloseWebsocketRequests=false",
        )
        trusting = urllib.request.HTTPSHandler(context=ssl._create_unverified_context())
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), trusting)
        while True:
            assert server.poll() is None, (self.folder / "kube-apiserver.log").read_text()[-4000:]
            with contextlib.suppress(OSError):
                self.call("GET", "namespaces/default")
                break
            time.sleep(0.3)
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "clusters": [{"name": "test", "cluster": {"server": self.url, "insecure-skip-tls-verify": True}}],
        }
        self.config_file.write_text(json.dumps(config))

    def _start_kubelet(self):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), KubeletApi)
        server.cluster = self
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.folder / "apiserver.crt", self.folder / "apiserver.key")
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self._ending.callback(server.shutdown)
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": server.server_port}},
        }
        self.call("POST", "nodes", {"metadata": {"name": NODE}, "status": status})
        watcher = threading.Thread(target=self._watch)
        watcher.start()
        self._ending.callback(watcher.join)
        self._ending.callback(self._stopping.set)

    def _watch(self):
        while not self._stopping.wait(0.3):
            listed = {(pod["metadata"]["namespace"], pod["metadata"]["name"]): pod for pod in self.pods()}
            for key in self._pods.keys() - listed.keys():
                self._pods.pop(key).signal(signal.SIGKILL)
            for key, pod in listed.items():
                self.pods_seen.setdefault(pod["metadata"]["uid"], pod)
                try:
                    self._tend(key, pod)
                except urllib.error.HTTPError as error:
                    # It has been deleted since it was listed.
                    if error.code not in (404, 409):
                        raise
        for pod in self._pods.values():
            pod.signal(signal.SIGKILL)

    def _tend(self, key, pod):
        path = "namespaces/{}/pods/{}".format(*key)
        if key not in self._pods:
            self.call("POST", f"{path}/binding", {"metadata": {"name": key[1]}, "target": {"name": NODE}})
            self._pods[key] = Pod(pod["spec"], self.folder / pod["metadata"]["uid"], self.path)
        running = self._pods[key]
        status = running.status()
        if status != running.reported:
            self.call("PATCH", f"{path}/status", {"status": status})
            running.reported = status
        if deadline := pod["metadata"].get("deletionTimestamp"):
            running.signal(signal.SIGKILL if in_seconds(now()) >= deadline else signal.SIGTERM)
            if status["phase"] != "Running":
                self.call("DELETE", f"{path}?gracePeriodSeconds=0")


class Pod:
    def __init__(self, spec, folder, path):
        volumes = {}
        for volume in spec.get("volumes", ()):
            volumes[volume["name"]] = Path(volume.get("hostPath", {}).get("path", folder / volume["name"]))
            volumes[volume["name"]].mkdir(parents=True, exist_ok=True)
        self.containers = {each["name"]: Container(each, folder, volumes, path) for each in spec["containers"]}
        self.reported = None

    def status(self):
        statuses = [container.status() for container in self.containers.values()]
        codes = [each["state"].get("terminated", {}).get("exitCode") for each in statuses]
        phase = "Running" if None in codes else "Failed" if any(codes) else "Succeeded"
        return {"phase": phase, "containerStatuses": statuses}

    def signal(self, number):
        for container in self.containers.values():
            if container.ended_at is None:
                with contextlib.suppress(ProcessLookupError):
                    signal.pidfd_send_signal(container.handle, number)


class Container:
    """`lines` has each line of its output, with the time."""

    def __init__(self, spec, folder, volumes, path):
        self.spec, self.lines, self.started_at, self.ended_at = spec, [], now(), None
        root = folder / f"root-of-{spec['name']}"
        root.mkdir(parents=True)
        mounts = [word for each in spec.get("volumeMounts", ()) for word in (volumes[each["name"]], each["mountPath"])]
        self.env = {"PATH": path} | {each["name"]: each.get("value", "") for each in spec.get("env", ())}
        # A shell cannot trap a signal that was ignored when it started, and XCom's sidecar ends on SIGINT.
        apart = ["env", "--default-signal", "unshare", "--pid", "--fork", "--kill-child", "--mount"]
        command = [
            *apart,
            "sh",
            "-c",
            ENTER_CONTAINER,
            "-",
            root,
            *mounts,
            "--",
            *spec["command"],
            *spec.get("args", ()),
        ]
        self.process = subprocess.Popen(
            command, env=self.env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        assert (first := self.process.stdout.readline()) == b"started\n", first
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        self.pid = self.handle = None
        # A short command may have ended by now.
        with contextlib.suppress(IndexError, ProcessLookupError):
            self.pid, self.handle = children[0], os.pidfd_open(int(children[0]))
        if self.handle is None:
            self._read()
        else:
            threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self.lines.append((now(), line))
        self.process.wait()
        self.ended_at = now()

    def status(self):
        state = {"running": {"startedAt": in_seconds(self.started_at)}}
        if self.ended_at:
            code = self.process.returncode
            ending = {"exitCode": code if code >= 0 else 128 - code, "finishedAt": in_seconds(self.ended_at)}
            state = {"terminated": state["running"] | ending | {"reason": "Error" if code else "Completed"}}
        name, image = self.spec["name"], self.spec["image"]
        return {
            "name": name,
            "image": image,
            "imageID": image,
            "ready": "running" in state,
            "restartCount": 0,
            "state": state,
        }

    def execute(self, command):
        """Providers stop a sidecar by signalling every shell in sight, so the command must see only this container."""
        assert self.ended_at is None, "the container has ended"
        inside = ["nsenter", f"--target={self.pid}", "--pid", "--mount", "--root", "--wd", *command]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(inside, env=self.env, bufsize=0, start_new_session=True, **pipes)


class KubeletApi(http.server.BaseHTTPRequestHandler):
    """The two routes that the API server passes on: /containerLogs and /exec, each with /NAMESPACE/POD/CONTAINER."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        address = urllib.parse.urlsplit(self.path)
        _, route, *names = address.path.split("/")
        self.close_connection = True
        serve = {"containerLogs": self.send_log, "exec": self.execute}[route]
        with contextlib.suppress(OSError):
            serve(self.server.cluster.container(*names), urllib.parse.parse_qs(address.query))

    def log_message(self, *_):
        pass

    def send_log(self, container, query):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        since = now() - timedelta(seconds=int(query.get("sinceSeconds", [86400])[0]))
        sent = 0
        while True:
            is_last = container.ended_at or query.get("follow") != ["true"]
            for at, line in container.lines[sent:]:
                sent += 1
                if query.get("timestamps") == ["true"]:
                    line = at.strftime("%Y-%m-%dT%H:%M:%S.%f000Z ").encode() + line
                if at >= since:
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
            if is_last:
                self.wfile.write(b"0\r\n\r\n")
                return
            time.sleep(0.1)

    def execute(self, container, query):
        """Each WebSocket message starts with its stream's number: 0 to 2 as usual, and 3 for the result."""
        process = container.execute(query["command"])
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        self.send_response(101)
        self.send_header("Connection", "Upgrade")
        self.send_header("Upgrade", "websocket")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(hashlib.sha1(key.encode()).digest()).decode())
        self.send_header("Sec-WebSocket-Protocol", "v4.channel.k8s.io")
        self.end_headers()
        outputs = {process.stdout: 1, process.stderr: 2}
        with process:
            while outputs:
                client = [] if process.stdin.closed else [self.connection]
                has_more = client and self.connection.pending()
                for ready in client if has_more else select.select([*outputs, *client], [], [])[0]:
                    if ready is self.connection:
                        self.pass_input(process)
                    elif data := ready.read(4096):
                        self.send_frame(2, bytes([outputs[ready]]) + data)
                    else:
                        del outputs[ready]
        self.send_frame(2, b"\3" + json.dumps({"status": "Failure" if process.returncode else "Success"}).encode())
        self.send_frame(8, b"\x03\xe8")

    def pass_input(self, process):
        head = self.receive(2)
        if len(head) < 2 or head[0] & 15 == 8:
            process.stdin.close()
            return
        size = head[1] & 127
        if size >= 126:
            size = int.from_bytes(self.receive(2 if size == 126 else 8), "big")
        mask = self.receive(4)
        process.stdin.write(bytes(byte ^ mask[at % 4] for at, byte in enumerate(self.receive(size)))[1:])

    def receive(self, size):
        """Not through `rfile`, whose buffer would hide the next message from `select`."""
        data = b""
        while len(data) < size and (more := self.connection.recv(size - len(data))):
            data += more
        return data

    def send_frame(self, kind, data):
        size = bytes([len(data)]) if len(data) < 126 else b"\x7e" + len(data).to_bytes(2, "big")
        self.wfile.write(bytes([128 | kind]) + size + data)
