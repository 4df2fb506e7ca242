#!/usr/bin/env python3
"""Upgrades the last release's chart and program to these, under load. Runs inside the lab.

    upgrade.py SEAWORTHY RELEASE    RELEASE is the directory that tests/released/build prints
"""
import json
import subprocess
import sys
import time
from pathlib import Path

import caselib as lab
import helm

RECORDED = "1 would have been refused: 1 then failed"


def certificate_secret() -> str:
    return helm.kubectl("get", "secret/seaworthy-tls", "-ojsonpath={.metadata.uid} {.data}")


def policy_objects() -> str:
    return helm.kubectl("get", "policies.seaworthy.dev", "-ojsonpath={.items[*].metadata.uid} {.items[*].replicas}")


def history(program: str) -> str:
    return subprocess.run([program, "audit", "--history", "-n", "batch"], text=True, capture_output=True).stdout


def stored_history() -> str:
    return helm.kubectl("get", "configmap/seaworthy-history", "-ojson")


def record_an_apply(program: str) -> None:
    labels = {"tier": "batch", "seaworthy.dev/mode": "audit"}
    lab.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "batch", "labels": labels}}])
    lab.until("the namespace has its account", lambda: lab.kubectl("get", "serviceaccount/default", "-n", "batch").returncode == 0)
    lab.apply(lab.placed([lab.expand_workload({"container": {"command": ["/absent"]}})], "batch"))
    lab.until("the release has recorded an outcome", lambda: RECORDED in history(program))


def upgrade(*flags: str) -> subprocess.CompletedProcess[str]:
    """With the runbook's command."""
    command = ["helm", "upgrade", "seaworthy", str(helm.ROOT / "deploy/chart"), "--namespace", helm.NAMESPACE]
    return subprocess.run([*command, "--reset-then-reuse-values", "--wait", *flags], text=True, capture_output=True)


def from_the_release(program: str, release: Path) -> None:
    helm.install(release / "deploy/chart", image={"repository": helm.IMAGE, "tag": "released"}, failClosed=True,
                 policy={"replicas": {"max": 50}})
    lab.apply([json.loads((helm.ROOT / "tests/released/policy-object.json").read_text())])
    record_an_apply(str(release / "seaworthy"))
    before, policies = certificate_secret(), policy_objects()
    with helm.under_load() as loads:
        reply = upgrade("--set=image.tag=2")
        assert reply.returncode == 0, reply.stderr
        helm.kubectl("rollout", "status", "deployment/seaworthy", "--timeout=180s")
        lab.until("the old pods have gone", lambda: len(helm.pods()) == 2)
        time.sleep(2)
    assert certificate_secret() == before
    assert policy_objects() == policies
    assert RECORDED in history(program), history(program)
    lab.apply(lab.placed([lab.expand_workload({"workloadName": "later"})], "batch"))
    lab.until("the record has been converted", lambda: "history.json.gz" in stored_history())
    assert "1 then failed" in history(program), history(program)
    assert '"batch-teams"' in helm.run(program, "rules", "-n", "batch").partition("replicas.max")[2]
    helm.run(program, "doctor")
    assert "ConfigMap seaworthy-system/seaworthy" in helm.run(program, "rules", "-n", "default").partition("replicas.max")[2]
    print(f"ok    from the last release: {sum(load.requests for load in loads)} right answers; the same certificate, Policy and history")


def with_a_bad_policy() -> None:
    before = helm.kubectl("get", "configmap/seaworthy", "-ojsonpath={.data}")
    reply = upgrade("--set=policy.replicas.hardMaks=5")
    assert reply.returncode and '"hardMax"' in reply.stdout + reply.stderr, reply
    assert helm.kubectl("get", "configmap/seaworthy", "-ojsonpath={.data}") == before
    helm.kubectl("delete", "job/seaworthy-policy-check")
    print("ok    a bad policy fails the upgrade before it changes anything")


def main(program: str, release: Path) -> None:
    helm.build_image(program)
    helm.build_image(str(release / "seaworthy"), ["released"])
    lab.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": helm.NAMESPACE}}])
    from_the_release(program, release)
    with_a_bad_policy()
    helm.run("kubectl", "delete", "namespace/batch", "policy.seaworthy.dev/batch-teams")
    helm.run("helm", "uninstall", "seaworthy", "--namespace", helm.NAMESPACE, "--wait")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
