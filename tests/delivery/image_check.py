"""Builds the image and runs smoke.py in it: as built, then as another user id with a read-only root.

python image_check.py docker | podman | buildah [THE ENGINE'S OWN OPTIONS]
"""

import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
IMAGE = "swarmsift-check"
OTHER_USER = "12345"
AS_OTHER_USER = ["--user", f"{OTHER_USER}:{OTHER_USER}"]
WRITABLE_FOLDERS = ("data", "tmp", "dev", "proc", "run", "sys")  # as under `docker run --read-only --tmpfs /tmp`


def dockerfile_command(pattern):
    return json.loads(re.search(pattern + r" (\[.*\])$", (ROOT / "Dockerfile").read_text(), re.MULTILINE)[1])


def image_health_check():
    return dockerfile_command(r"^ +CMD")


def smoke_command(is_confined):
    expected = ["--user", OTHER_USER, "--read-only"] if is_confined else ["--user", "1000"]
    script = Path(__file__).with_name("smoke.py").read_text()
    health_check = json.dumps(image_health_check())
    return ["python", "-c", script, *expected, "--health-check", health_check, *dockerfile_command("^CMD")]


def run(command):
    if status := subprocess.run(command).returncode:
        sys.exit(status)


def run_with_docker(engine, is_confined):
    confinement = [*AS_OTHER_USER, "--read-only", "--tmpfs", "/tmp"] if is_confined else []
    run([*engine, "run", "--rm", "--network", "none", *confinement, IMAGE, *smoke_command(is_confined)])


def read_only_mounts(engine, container):
    """Buildah has no --read-only, so each folder is mounted over itself. That takes root, or `buildah unshare`."""
    root = Path(subprocess.check_output([*engine, "mount", container], text=True).strip())
    for name in ("hosts", "hostname", "resolv.conf"):  # Buildah mounts its own over these
        (root / "etc" / name).touch()
    folders = [path for path in root.iterdir() if path.is_dir() and not path.is_symlink()]
    return [f"--volume={folder}:/{folder.name}:ro" for folder in folders if folder.name not in WRITABLE_FOLDERS]


def run_with_buildah(engine, is_confined):
    container = subprocess.check_output([*engine, "from", "--pull-never", IMAGE], text=True).strip()
    try:
        confinement = [*AS_OTHER_USER, *read_only_mounts(engine, container)] if is_confined else []
        run([*engine, "run", *confinement, container, *smoke_command(is_confined)])
    finally:
        run([*engine, "rm", container])


def main(engine):
    name = Path(engine[0]).name
    image_format = [] if name == "docker" else ["--format", "docker"]  # the OCI format has no health check
    run([*engine, "build", *image_format, "--tag", IMAGE, ROOT])
    run_container = run_with_buildah if name == "buildah" else run_with_docker
    run_container(engine, is_confined=False)
    run_container(engine, is_confined=True)


if __name__ == "__main__":
    main(sys.argv[1:])
