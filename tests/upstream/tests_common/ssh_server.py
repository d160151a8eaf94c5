"""Serves SSH and SFTP on the loopback's port 22 until its input closes, to the key that it puts in ~/.ssh/id_rsa.

OpenSSH's server cannot drop its privileges in the user namespace where the tests run.
"""

import asyncio
import sys
from asyncio.subprocess import PIPE, STDOUT
from pathlib import Path

import asyncssh


class Server(asyncssh.SSHServer):
    def connection_requested(self, dest_host, dest_port, orig_host, orig_port):
        return dest_host in ("localhost", "127.0.0.1")


async def copy(source, target, line_end):
    while data := await source.read(65536):
        target.write(data.replace(b"\n", line_end))


async def run_command(session):
    has_terminal = session.term_type is not None
    command = await asyncio.create_subprocess_exec(
        *("bash", "-c", session.command or "true"),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=PIPE,
        stderr=STDOUT if has_terminal else PIPE,
        cwd=Path.home(),
    )
    if has_terminal:
        await copy(command.stdout, session.stdout, b"\r\n")
    else:
        await asyncio.gather(copy(command.stdout, session.stdout, b"\n"), copy(command.stderr, session.stderr, b"\n"))
    session.exit(await command.wait())


async def main():
    key = asyncssh.generate_private_key("ssh-rsa")
    path = Path.home() / ".ssh/id_rsa"
    path.parent.mkdir(exist_ok=True)
    key.write_private_key(path)
    await asyncssh.listen(
        "127.0.0.1",
        22,
        server_factory=Server,
        server_host_keys=[asyncssh.generate_private_key("ssh-rsa")],
        authorized_client_keys=asyncssh.import_authorized_keys(key.export_public_key().decode()),
        process_factory=run_command,
        sftp_factory=True,
        encoding=None,
    )
    print("ready", flush=True)
    await asyncio.to_thread(sys.stdin.read)


asyncio.run(main())
