#!/usr/bin/env python3
"""What only real controllers and a real kubelet can show. Runs inside the lab, with a seaworthy registered."""
from typing import Any

import caselib as lab


def create(namespace: str, case: dict[str, Any]) -> str:
    lab.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}])
    reply = lab.kubectl("create", "-f-", "-n", namespace, objects=[lab.expand_workload(case)])
    assert reply.returncode == 0, reply.stderr
    return reply.stderr


def pinned_storm() -> None:
    """The kubelet turns each pod away at once, and the ReplicaSet makes the next."""
    create("pinned", {"annotations": {"seaworthy.dev/allow": "pod-refused"},
                      "pod": {"nodeName": "lab"}, "container": {"resources": {"requests": {"cpu": "500"}}}})
    lab.until("the breaker trips", lambda: "pod-storm" in lab.kubectl("get", "replicasets", "-ojson", "-n", "pinned").stdout)
    pods = len(lab.kubectl("get", "pods", "-oname", "-n", "pinned").stdout.split())
    assert pods <= 55, pods
    print(f"ok    a pinned template's storm stopped at {pods} pods")


def oom_kills() -> None:
    create("hungry", {"container": {"args": ["--heap-mb=64"], "resources": {"limits": {"memory": "16Mi"}}}})

    def update(*change: str) -> str:
        return lab.kubectl("set", *change, "deployment/app", "-n", "hungry", "--dry-run=server").stderr

    lab.until("keeping the limit is warned of", lambda: "OOM-killed at 16Mi" in update("resources", "--limits=cpu=1"))
    assert update("resources", "--limits=memory=128Mi") == ""
    print("ok    an update that keeps a limit at which pods are OOM-killed is warned of")


def main() -> None:
    pinned_storm()
    oom_kills()
    lab.kubectl("delete", "namespace", "--wait=false", "pinned", "hungry")


if __name__ == "__main__":
    main()
