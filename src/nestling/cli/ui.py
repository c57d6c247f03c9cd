"""Start a light MLflow server on this machine, and print the link to the jobs."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

from nestling.cli.common import Parser, say
from nestling.errors import NestlingError

HOST = "127.0.0.1"


def main(arguments: list[str]) -> int:
    parser = Parser("ui", __doc__)
    parser.add_argument("--port", type=int, help="default: the first free one from 5000")
    options = parser.read(arguments)
    from nestling.tracking.store import open_store
    from nestling.tracking.views import job_list_link

    with open_store(options.uri) as store:
        links = {each.name: job_list_link(each) for each in store.job_experiments()}
    location = store.location
    if not location.is_database:
        _show_links(str(location).rstrip("/"), links)
        say("Click Model training and Override saved view once, to keep this view.", "dim")
        return 0
    port = _free_port([options.port] if options.port else list(range(5000, 5100)))
    # MLflow's defaults start 16 processes. The URI stays out of the process list.
    command = [sys.executable, "-m", "mlflow", "server", "--app-name=nestling", "--workers=1"]
    command += [f"--host={HOST}", f"--port={port}"]
    environment = os.environ | {
        "MLFLOW_BACKEND_STORE_URI": location.uri,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    if store.has_workspaces:
        environment["MLFLOW_ENABLE_WORKSPACES"] = "true"
    environment.pop("MLFLOW_WORKSPACE", None)  # a server refuses it, and the links carry it
    with tempfile.TemporaryFile("w+") as log:
        server = psutil.Popen(command, env=environment, stdout=log, stderr=subprocess.STDOUT)
        try:
            while server.poll() is None and not _is_listening(port):
                time.sleep(0.1)
            if server.poll() is None:
                _show_links(f"http://{HOST}:{port}", links)
                say("Ctrl-C stops.", "dim")
                server.wait()
        except KeyboardInterrupt:
            return 0
        finally:
            with suppress(psutil.NoSuchProcess):
                for process in [*server.children(recursive=True), server]:
                    process.kill()
        log.seek(0)
        raise NestlingError(
            f"The MLflow server ended: {location.redact(log.read())[-500:].strip()}"
        )


def _show_links(base: str, links: dict[str, str]) -> None:
    for name, link in links.items():
        say(f"Jobs in {name}: {base}/{link}")
    if not links:
        say(f"No jobs yet: {base}")


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _free_port(ports: list[int]) -> int:
    for port in ports:
        with suppress(OSError, OverflowError), socket.create_server((HOST, port)):
            return port
    raise NestlingError(f"Port {ports[0]} is not free. Choose another with --port.")
