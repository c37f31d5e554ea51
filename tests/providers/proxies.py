"""Proxies and a certificate authority of the tests' own, on loopback."""

import datetime
import ipaddress
import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class _Tunnel(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        port = self.greet()
        self.server.ports.append(port)
        with socket.create_connection(("127.0.0.1", port)) as upstream, suppress(ConnectionError):
            other = {upstream: self.request, self.request: upstream}
            while True:
                ready = select.select(list(other), [], [])[0][0]
                if not (data := ready.recv(65536)):
                    return
                other[ready].sendall(data)


class Socks(_Tunnel):
    def greet(self):
        self.request.recv(256)
        self.request.sendall(b"\x05\x00")
        target = self.request.recv(512)
        self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
        return int.from_bytes(target[-2:])


class Connect(_Tunnel):
    def greet(self):
        target = self.rfile.readline().split()[1]
        while self.rfile.readline().strip():
            pass
        self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        return int(target.rpartition(b":")[2])


class NoProxy(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(256)
        self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")


@contextmanager
def serving(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        server.ports = []
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def pem_of(key):
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def private_tls(certificate_file):
    """Write a self-signed certificate for loopback, and give a server's context that uses it."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=Test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = draft.add_extension(loopback, critical=False).sign(key, hashes.SHA256())
    certificate_file.write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    key_file = certificate_file.with_suffix(".key")
    key_file.write_bytes(pem_of(key))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate_file, key_file)
    return context
