#!/usr/bin/env python3
"""Grades the image cases through the chart, on a registry that only the node and seaworthy's own login can open. Runs inside the lab.

    own_login.py SEAWORTHY [CASE-FILE-OR-FOLDER...]
"""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import caselib as lab
import helm
import yaml

HERE, STATE = Path(__file__).parent, Path(os.environ["LAB_STATE"])
PLACE = "private.test/nodes"
LOGIN = json.dumps({"auths": {PLACE: {"username": "lab", "password": "lab"}}})


def copy_images() -> None:
    public, private = (STATE / f"registry-{name}/docker/registry/v2" for name in ("public", "private"))
    helm.run("cp", "--archive", "--link", "--force", public / "blobs", private)
    helm.run("cp", "--archive", "--no-target-directory", public / "repositories", private / "repositories/nodes")


def a_pod_runs_with_no_pull_secret() -> None:
    helm.run("kubectl", "run", "by-node", f"--image={PLACE}/app:1", "--image-pull-policy=Always", "--namespace=default")
    helm.run("kubectl", "wait", "pod/by-node", "--for=condition=Ready", "--timeout=120s", "--namespace=default")
    helm.run("kubectl", "delete", "pod/by-node", "--now", "--namespace=default")


def moved_cases(paths: list[Path]) -> str:
    """Those that need the image, apart from the ones about pull secrets."""
    files = [file for path in paths for file in (sorted(path.rglob("*.yaml")) if path.is_dir() else [path])]
    cases = [case for file in files for case in yaml.load(file.read_text(), yaml.CSafeLoader)]
    cases = [case for case in cases if case.get("needs") == "image" and "private.test" not in json.dumps(case)]
    for case in cases:
        case["container"] = {"image": "public.test/app:1"} | case.get("container", {})
    return json.dumps(cases).replace("public.test/", f"{PLACE}/")


def main(program: str, paths: list[Path]) -> int:
    helm.build_image(program, ["1"])
    copy_images()
    a_pod_runs_with_no_pull_secret()
    lab.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": helm.NAMESPACE}}])
    policy = {"registries": [{"host": PLACE, "credentials": "node"}]}
    helm.install(policy=policy)
    lab.until("it says that it has no login", lambda: "registryLogins" in helm.answer(f"{PLACE}/app:1").stderr)
    helm.kubectl("create", "secret", "generic", "logins", "--type=kubernetes.io/dockerconfigjson",
                 f"--from-literal=.dockerconfigjson={LOGIN}")
    helm.install(policy=policy, registryLogins={"secretName": "logins"}, replicas=1)
    lab.until("the old pods have gone", lambda: len(helm.pods()) == 1)
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as cases:
        cases.write(moved_cases(paths or [HERE / "cases"]))
        cases.flush()
        status = subprocess.run([HERE / "score", "--warm", cases.name]).returncode
    helm.run("helm", "uninstall", "seaworthy", "--namespace", helm.NAMESPACE, "--wait")
    helm.kubectl("delete", "secret/logins")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], [Path(path) for path in sys.argv[2:]]))
