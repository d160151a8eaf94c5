"""A mail server on loopback that keeps what it is sent."""

import contextlib
import email
import email.policy
import socketserver
import threading


class _Session(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            verb = line[:4].upper()
            if verb == b"RCPT":
                self.server.recipients.append(line.decode().strip()[9:-1])
            elif verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.messages.append(email.message_from_bytes(data, policy=email.policy.default))
            self.wfile.write(b"221 bye\r\n" if verb == b"QUIT" else b"250 fine\r\n")


@contextlib.contextmanager
def serving(server):
    """Runs a `socketserver` server in a thread, and gives it a `port`."""
    server.port = server.server_address[1]
    with server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def mail_server(tls=None):
    server = socketserver.TCPServer(("127.0.0.1", 0), _Session)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.recipients, server.messages = [], []
    return serving(server)
