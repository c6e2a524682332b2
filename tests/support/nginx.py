"""A real nginx on loopback, in front of a deployment."""

import re
import socket
from pathlib import Path

from tests.support.servers import Process, until

GUIDE = Path(__file__).parents[2] / "docs/proxies.md"
CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port};
        location = /other-site {{ default_type text/html; return 200 "Another site"; }}
        {location}
    }}
}}
"""


def plain_location(service):
    return f"location /swarmsift/ {{ proxy_pass {service.url}/; }}"


def documented_location(service):
    block = re.search(r"```nginx\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1]
    return block.replace("http://127.0.0.1:8000", service.url)


class Nginx(Process):
    def __init__(self, program, folder, port, location):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"
        (folder / "nginx.conf").write_text(CONFIGURATION.format(port=port, location=location))
        super().__init__([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], folder / "nginx.log")
        until(self.is_listening)

    def is_listening(self):
        assert self.popen.poll() is None, self.log.read_text()
        socket.create_connection(("127.0.0.1", self.port)).close()
        return True

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
