"""Certificates, and a real nginx that checks them in front of the hall."""

import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import ec

from tests.harness import free_port, wait_until
from tests.harness.installation import ROOT
from tests.identity.support import unique

PROXY_ADDRESS = "127.0.0.2"  # the hall trusts it; tests themselves connect from 127.0.0.1


class Certified:
    """A key and its certificate. With no name it is a CA, and with no issuer it signs itself."""

    def __init__(self, name=None, issuer=None, days=1):
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, unique("subject"))])
        issuer, now = issuer or self, datetime.now(UTC)
        builder = x509.CertificateBuilder(
            issuer.subject, self.subject, self.key.public_key(), x509.random_serial_number()
        ).add_extension(x509.BasicConstraints(ca=name is None, path_length=None), critical=True)
        if name:
            held = x509.UniformResourceIdentifier(name) if "://" in name else x509.IPAddress(ip_address(name))
            builder = builder.add_extension(x509.SubjectAlternativeName([held]), critical=False)
        builder = builder.not_valid_before(now - timedelta(days=5)).not_valid_after(now + timedelta(days=days))
        self.certificate = builder.sign(issuer.key, hashes.SHA256())
        self.pem = self.certificate.public_bytes(pem.Encoding.PEM)
        self.key_pem = self.key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())


class Nginx:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.server = Certified("127.0.0.1")
        self.authority, self.second_authority = Certified(), Certified()

    def context(self, client):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=self.server.pem.decode())
        if client:
            (file := self.folder / "client.pem").write_bytes(client.pem + client.key_pem)
            context.load_cert_chain(file)
        return context

    @contextmanager
    def before(self, hall):
        folder = self.folder
        (folder / "server.pem").write_bytes(self.server.pem + self.server.key_pem)
        (folder / "clients.pem").write_bytes(self.authority.pem + self.second_authority.pem)
        temporary = " ".join(
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        # optional_no_ca passes even a self-signed certificate on, so the refusals are the platform's own.
        (folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; error_log error.log; events {{}}
            http {{ access_log off; {temporary}
              server {{
                listen 127.0.0.1:{self.port} ssl http2;
                ssl_certificate server.pem; ssl_certificate_key server.pem;
                ssl_client_certificate clients.pem; ssl_verify_client optional_no_ca;
                location / {{
                  include {ROOT}/deploy/nginx/proxy.conf;
                  proxy_bind {PROXY_ADDRESS}; proxy_pass {hall.url};
                }}
                location /lf.a2a.v1.A2AService/ {{
                  grpc_set_header X-Client-Cert $ssl_client_escaped_cert;
                  grpc_set_header X-Client-Verify $ssl_client_verify;
                  grpc_bind {PROXY_ADDRESS}; grpc_pass grpc://127.0.0.1:{hall.port + 1};
            }} }} }}""")
        program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
        assert program, "These tests need nginx."
        with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]) as process:
            try:
                wait_until(lambda: self._listening() or process.poll())
                assert process.poll() is None, (folder / "error.log").read_text()
                yield self
            finally:
                process.terminate()

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
