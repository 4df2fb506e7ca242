#!/usr/bin/env python3
"""Builds the image, installs the chart, and disturbs it under load. Runs inside the lab.

    helm.py SEAWORTHY
"""
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import caselib as lab

ROOT = Path(__file__).resolve().parents[2]
NAMESPACE = "seaworthy-system"
IMAGE = "public.test/seaworthy"


def run(*command: str | Path, stdin: str | None = None) -> str:
    reply = subprocess.run(command, input=stdin, text=True, capture_output=True)
    if reply.returncode:
        raise SystemExit(f"{command}:\n{reply.stdout}{reply.stderr}")
    return reply.stdout


def kubectl(*args: str) -> str:
    return run("kubectl", "--namespace", NAMESPACE, *args)


def build_image(program: str, tags: Sequence[str] = ("1", "2")) -> None:
    """The Dockerfile's last stage, with the binary under test standing in for its first."""
    with tempfile.TemporaryDirectory() as folder:
        run(ROOT / "deploy/rootfs", program, f"{folder}/build/rootfs")
        buildah = ["buildah", "--storage-driver=vfs", f"--root={folder}/store", f"--runroot={folder}/run"]
        run(*buildah, "bud", "--isolation=chroot", f"--build-context=build={folder}/build", "--tag=built",
            "--file", ROOT / "deploy/Dockerfile", f"{folder}/build")
        for tag in tags:
            run(*buildah, "push", "--quiet", "built", f"docker://{IMAGE}:{tag}")


def install(chart: Path = ROOT / "deploy/chart", /, **changes: object) -> None:
    values = {
        "image": {"repository": IMAGE, "tag": "1"},
        "extraCAs": Path(os.environ["SSL_CERT_FILE"]).read_text(),
        "hostAliases": [{"ip": "10.99.0.2", "hostnames": ["public.test"]}, {"ip": "10.99.0.3", "hostnames": ["private.test"]}],
    }
    run("helm", "upgrade", "--install", "seaworthy", chart, "--namespace", NAMESPACE, "--wait", "--values=-",
        stdin=json.dumps(values | changes))
    kubectl("rollout", "status", "deployment/seaworthy", "--timeout=180s")


def answer(image: str) -> subprocess.CompletedProcess[str]:
    workload = lab.expand_workload({"container": {"image": image}})
    return lab.kubectl("create", "--dry-run=server", "--validate=false", "-f-", "-n", "default", objects=[workload] * 10)


class Load(threading.Thread):
    """Sound and doomed workloads without pause. Each must get its own right answer."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.requests, self.stop = 0, threading.Event()
        self.wrong: list[str] = []

    def run(self) -> None:
        while not self.stop.is_set():
            sound, doomed = answer("public.test/app:1"), answer("public.test/App:1")
            self.requests += 20
            if sound.returncode or doomed.stderr.count("[invalid-image]") != 10:
                self.wrong.append(sound.stderr + doomed.stdout + doomed.stderr)


@contextlib.contextmanager
def under_load() -> Iterator[list[Load]]:
    loads = [Load(), Load()]
    for load in loads:
        load.start()
    yield loads
    for load in loads:
        load.stop.set()
        load.join()
        assert not load.wrong and load.requests, load.wrong[:3]


def pods() -> list[str]:
    return kubectl("get", "pods", "--selector=app.kubernetes.io/name=seaworthy", "-oname").split()


def rotate() -> None:
    before = {pod: kubectl("logs", pod).count("loaded a new certificate") for pod in pods()}
    kubectl("annotate", "secret/seaworthy-tls", "seaworthy.dev/rotate=now")
    lab.until("every replica has a new certificate",
              lambda: all(kubectl("logs", pod).count("loaded a new certificate") > count for pod, count in before.items()))
    # New pods, so that the API server must shake hands with the new certificate.
    for pod in before:
        replace(pod)


def replace(pod: str) -> None:
    kubectl("delete", pod)
    kubectl("rollout", "status", "deployment/seaworthy", "--timeout=180s")


def disturb_while_failing_closed() -> None:
    install(failClosed=True)
    with under_load() as loads:
        install(failClosed=True, image={"repository": IMAGE, "tag": "2"})
        lab.until("the old pods have gone", lambda: len(pods()) == 2)
        replace(pods()[0])
        rotate()
        time.sleep(2)
    print(f"ok    failing closed: {sum(load.requests for load in loads)} right answers through an upgrade, deletions and a CA rotation")


def fail_open(program: str) -> None:
    install(replicas=0)
    lab.until("every replica is down", lambda: not pods())
    run("kubectl", "create", "deployment", "unchecked", "--image=public.test/app:1", "--namespace=default")
    run("kubectl", "rollout", "status", "deployment/unchecked", "--timeout=120s", "--namespace=default")
    run("kubectl", "delete", "deployment/unchecked", "--namespace=default")
    assert "no ready endpoints" in subprocess.run([program, "doctor"], text=True, capture_output=True).stdout
    print("ok    failing open: a workload deploys with every replica down, and doctor says why it is unchecked")


def uninstall() -> None:
    install()
    run("helm", "uninstall", "seaworthy", "--namespace", NAMESPACE, "--wait")
    lab.until("the pods have gone", lambda: not pods())
    left = kubectl("get", "validatingwebhookconfigurations,mutatingwebhookconfigurations,secrets,leases", "-oname")
    assert not left, left
    print("ok    nothing is left after an uninstall")


def with_own_certificate_on_the_host_network(program: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run(program, "certs", "--out", folder)
        kubectl("create", "secret", "generic", "own-tls", "--type=kubernetes.io/tls", f"--from-file={folder}")
    run("kubectl", "label", "--overwrite", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=privileged")
    install(certificates={"source": "secret", "secretName": "own-tls"}, hostNetwork=True, replicas=1, networkPolicy={"enabled": True})
    lab.until("it refuses a doomed workload", lambda: "[invalid-image]" in answer("public.test/App:1").stderr)
    run(program, "doctor")
    run("helm", "uninstall", "seaworthy", "--namespace", NAMESPACE, "--wait")
    kubectl("delete", "secret/own-tls")
    print("ok    it works with a Secret of the user's, on the host's network")


def main(program: str) -> None:
    build_image(program)
    restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
    lab.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE, "labels": restricted}}])
    install()
    print(run("helm", "test", "seaworthy", "--namespace", NAMESPACE, "--logs").partition("POD LOGS")[2].strip())
    print("ok    in the cluster:", run(Path(__file__).with_name("score"), "--smoke").strip())
    disturb_while_failing_closed()
    fail_open(program)
    uninstall()
    with_own_certificate_on_the_host_network(program)


if __name__ == "__main__":
    main(sys.argv[1])
