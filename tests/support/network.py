"""What stands between swarmsift and its servers in production: passwords, PgBouncer, TLS and sockets."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg
from psycopg import sql

from tests.support.servers import Process, free_port, until


def execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def database_name(url):
    return url.rpartition("/")[2]


def new_role(postgres, password):
    """The name of a role that owns nothing, and that must give its password."""
    name, admin = f"role_{uuid.uuid4().hex}", postgres.url("postgres")
    execute(admin, sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}").format(sql.Identifier(name), password))
    rules = Path(postgres.data) / "pg_hba.conf"
    rules.write_text(f"host all {name} 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
    [(loaded_at,)] = execute(admin, "SELECT pg_conf_load_time()")
    execute(admin, "SELECT pg_reload_conf()")
    until(lambda: execute(admin, "SELECT pg_conf_load_time()") != [(loaded_at,)])
    return name


class PgBouncer(Process):
    """With its default settings, but for pooling by transaction, and taking its server connections in turn."""

    def __init__(self, program, postgres, pool_size=20):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="swarmsift-pgbouncer-"))
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port} user=swarmsift\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\nauth_type = any\n"
            f"pool_mode = transaction\nserver_round_robin = 1\ndefault_pool_size = {pool_size}\n"
        )
        options = {}
        if os.geteuid() == 0:  # it refuses to run as root
            options["user"] = "nobody"
            shutil.chown(self.folder, "nobody")
        super().__init__([program, "pgbouncer.ini"], self.folder / "log", cwd=self.folder, **options)
        until(lambda: not socket.create_connection(("127.0.0.1", self.port)).close())

    def url(self, direct_url):
        return f"postgresql://swarmsift@127.0.0.1:{self.port}/{database_name(direct_url)}"

    def remove(self):
        self.kill()
        shutil.rmtree(self.folder)


class GuardedRedis(Process):
    """Asks for a password, and listens only on a socket and on TLS, with a certificate for 127.0.0.1."""

    PASSWORD, ESCAPED_PASSWORD = "p@ss/w;rd", "p%40ss%2Fw;rd"

    def __init__(self, openssl):
        self.port, self.folder = free_port(), Path(tempfile.mkdtemp(prefix="redis-"))  # a socket's path must be short
        self.socket, self.certificate = self.folder / "socket", self.folder / "certificate.pem"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem"
        names = "-subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
        subprocess.run([openssl, *request.split(), *names.split()], cwd=self.folder, check=True, capture_output=True)
        tls = f"--tls-port {self.port} --tls-cert-file certificate.pem --tls-key-file key.pem --tls-auth-clients no"
        command = ["redis-server", "--port", 0, "--bind", "127.0.0.1", "--save", "", *tls.split()]
        command += ["--unixsocket", self.socket, "--requirepass", self.PASSWORD]
        super().__init__(command, self.folder / "log", cwd=self.folder)

    def start(self):
        self.socket.unlink(missing_ok=True)
        super().start()
        until(self.socket.exists)

    def tls_url(self, query="", host="127.0.0.1"):
        return f"rediss://:{self.ESCAPED_PASSWORD}@{host}:{self.port}/3?{query}"

    def socket_url(self, query=""):
        return f"unix://:{self.ESCAPED_PASSWORD}@{self.socket}?db=3&{query}"

    def remove(self):
        self.kill()
        shutil.rmtree(self.folder)
