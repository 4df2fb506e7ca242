#!/usr/bin/env python3
"""What only real controllers and a real kubelet can show. Runs inside the lab, with a seaworthy registered.

With JOBS set, it also drains a queue of so many Jobs.
"""
import os
import time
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


def job_queue() -> None:
    """The breaker holds back some of their pods, and lets them in as the first ones end."""
    count = int(os.environ["JOBS"])
    lab.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "queue"}}])
    short = {"kind": "Job", "container": {"image": "public.test/shell:1", "command": ["echo"]}}
    jobs = [lab.expand_workload(short | {"workloadName": f"j{number}"}) for number in range(count)]
    reply = lab.kubectl("create", "-f-", "-n", "queue", objects=jobs)
    assert (reply.returncode, reply.stderr) == (0, ""), reply.stderr
    start = time.monotonic()
    lab.until("the queue has drained", lambda: lab.kubectl("get", "jobs", "-n", "queue").stdout.count("Complete") == count, 4 * count)
    print(f"ok    a queue of {count} short Jobs drained in {time.monotonic() - start:.0f} s")


def main() -> None:
    pinned_storm()
    oom_kills()
    lab.kubectl("delete", "namespace", "--wait=false", "pinned", "hungry")
    if "JOBS" in os.environ:
        job_queue()
        lab.kubectl("delete", "namespace", "queue")


if __name__ == "__main__":
    main()
