"""Self-signed certificates for servers and clients on loopback."""

import subprocess


def certificate(folder, name):
    """The paths of a new certificate, which is its own authority, and of its key."""
    made, key = folder / f"{name}.pem", folder / f"{name}.key"
    request = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN={name}"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-out", made, "-keyout", key], check=True, capture_output=True)
    return str(made), str(key)
