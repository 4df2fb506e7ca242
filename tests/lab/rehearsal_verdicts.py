#!/usr/bin/env python3
"""Shows on the kubelet which applies are rehearsed, and that a working workload is not refused. Runs inside the lab.

    rehearsal_verdicts.py SEAWORTHY [TEST...]
"""
import json
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import caselib as lab
import helm
import rehearsal
from rehearsal import TEAM, Reply, apply, get, left_behind, python, rehearse, start, workload

DIES = ["--no-such=flag"]


def create(made: lab.Object, *flags: str, namespace: str = TEAM) -> Reply:
    return lab.kubectl("create", "-f-", "-n", namespace, *flags, objects=[made])


def jobs_made() -> int:
    lines = helm.run("kubectl", "get", "--raw", "/metrics").splitlines()
    marks = ("apiserver_request_total{", 'code="201"', 'dry_run=""', 'resource="jobs"')
    return sum(int(line.split()[-1]) for line in lines if all(mark in line for mark in marks))


def actions(report: lab.Object) -> list[str]:
    return [found["action"] for found in report["findings"] if found["rule"] == "fails-to-start"]


def the_pod_sees_its_gateway_and_its_host_name() -> None:
    code = "import socket; assert socket.gethostname() == 'named-0'; assert open('/proc/net/route').readlines()[1].split()[2] != '0' * 8"
    made = python("named", code + "; import time; time.sleep(999)", "StatefulSet", {"hostname": "named"})
    report = rehearse(made)
    assert report["rehearsed"] == 1 and not actions(report), report
    assert not apply(made).returncode
    lab.until("the real Pod is up", lambda: "Running" in get("pods", "-lapp=named"))
    time.sleep(3)
    assert get("pod/named-0", "-ojsonpath={..restartCount} {..ready}") == "0 true"


def a_dry_run_may_be_of_a_set_that_cures_it() -> None:
    lab.apply(lab.placed([lab.expand_object({"configmap": "mode", "data": {"MODE": "bad"}})], TEAM))
    made = python("moody", "import os; assert os.environ['MODE'] == 'good'", envFrom=[{"configMapRef": {"name": "mode"}}])
    flux = ("--server-side", "--field-manager=kustomize-controller")
    assert "denied" in apply(made, *flux).stderr
    replies = [apply(made, *flux, "--dry-run=server") for _ in range(8)]
    assert not any(reply.returncode for reply in replies) and any("may go better" in reply.stderr for reply in replies), replies


def what_another_tool_fills_in_is_not_rehearsed() -> None:
    lab.apply(lab.placed([lab.expand_object({"secret": "port", "data": {"PORT": "80"}})], TEAM))
    encrypted = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "port"}, "stringData": {"PORT": "ENC[AES256_GCM,data:YQ==]"}}
    code = "import os; int(os.environ['PORT'])"
    report = rehearse(encrypted, python("decrypted", code, "Job", envFrom=[{"secretRef": {"name": "port"}}]))
    assert report["rehearsed"] == 1 and not actions(report), report
    report = rehearse(python("filled", code, "Job", env=[{"name": "PORT", "value": "<path:kv/data/app#port>"}]))
    assert not actions(report) and "another tool replaces" in json.dumps(report["notes"]), report


def a_bound_claim_among_the_files_is_a_doubt() -> None:
    size = {"accessModes": ["ReadWriteOnce"], "storageClassName": "models"}
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "models"},
              "spec": {**size, "capacity": {"storage": "1Mi"}, "hostPath": {"path": "/run/models"}}}
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "models"},
             "spec": {**size, "resources": {"requests": {"storage": "1Mi"}}}}
    made = python("model", "import os, sys; os.listdir('/data') or sys.exit('train it first')",
                  pod={"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "models"}}]},
                  volumeMounts=[{"name": "data", "mountPath": "/data"}])
    lab.apply([volume, *lab.placed([claim], TEAM)])
    lab.until("it is bound", lambda: "Bound" in get("pvc/models"))
    assert actions(rehearse(claim, made)) == ["warn"]


def what_the_cluster_adds_is_a_doubt() -> None:
    identity = {"name": "cloud", "annotations": {"iam.gke.io/gcp-service-account": "app"}}
    lab.apply(lab.placed([{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": identity}], TEAM))
    entry = {"name": "adds.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None", "failurePolicy": "Ignore",
             "clientConfig": {"url": "https://127.0.0.1:1"}, "objectSelector": {"matchLabels": {"app": "injected"}},
             "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}]}
    webhook = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration", "metadata": {"name": "adds"},
               "webhooks": [entry]}
    lab.apply([webhook])
    for made, doubt in ((workload("cloudy", pod={"serviceAccountName": "cloud"}, args=DIES), "cloud identity"),
                        (workload("injected", args=DIES), "adds.example.com")):
        reply = create(made)
        assert not reply.returncode and doubt in reply.stderr, reply.stderr
        lab.kubectl("delete", "-f-", "-n", TEAM, objects=[made])
    lab.kubectl("delete", "-f-", objects=[webhook])


def only_a_new_template_starts_a_job() -> None:
    probe = {"httpGet": {"port": 8080}, "periodSeconds": 1}
    for release in "12":
        start(workload("steady", readinessProbe=probe, env=[{"name": "RELEASE", "value": release}]))
    lab.until("the rehearsals are over", lambda: not left_behind())
    before = jobs_made()
    for command in (("scale", "--replicas=2"), ("rollout", "restart"), ("rollout", "undo", "--to-revision=1")):
        helm.run("kubectl", *command, "deployment/steady", "-n", TEAM)
    assert "[resource-unit]" in create(workload("refused", resources={"limits": {"memory": "128m"}})).stderr
    assert before and jobs_made() == before


def replicas_share_one_job() -> None:
    before = jobs_made()
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(create, [workload("shared", args=DIES)] * 6))
    assert all("[fails-to-start]" in reply.stderr for reply in replies) and jobs_made() == before + 1, replies


def in_audit_mode_nobody_waits_and_the_history_tells() -> None:
    rehearsal.make_namespace("quiet")
    helm.run("kubectl", "label", "namespace", "quiet", "seaworthy.dev/mode=audit")
    time.sleep(1)
    began = time.monotonic()
    reply = create(python("slow", "import sys, time; time.sleep(3); sys.exit(1)"), namespace="quiet")
    assert not reply.returncode and not reply.stderr and time.monotonic() - began < 3, reply.stderr
    lab.until("the history has it", lambda: "fails-to-start" in helm.run(sys.argv[1], "audit", "--history", "-n", "quiet", "-ojson"))
    helm.run("kubectl", "delete", "namespace", "quiet", "--wait=false")


def a_late_death_of_an_update_becomes_an_event() -> None:
    start(workload("late", readinessProbe={"httpGet": {"port": 8080}, "periodSeconds": 1}))
    # The lab has a process namespace of its own, so this is the lab's kubelet.
    kubelet = int(helm.run("pgrep", "-x", "kubelet"))
    os.kill(kubelet, signal.SIGSTOP)
    try:
        reply = apply(workload("late", args=DIES))
    finally:
        os.kill(kubelet, signal.SIGCONT)
    assert not reply.returncode and "an Event follows" in reply.stderr, reply.stderr
    lab.until("it has an Event", lambda: "before its rehearsal had ended" in get("events", "--field-selector=involvedObject.name=late"))


if __name__ == "__main__":
    rehearsal.run_tests([
        the_pod_sees_its_gateway_and_its_host_name, a_dry_run_may_be_of_a_set_that_cures_it, what_another_tool_fills_in_is_not_rehearsed,
        a_bound_claim_among_the_files_is_a_doubt, what_the_cluster_adds_is_a_doubt, only_a_new_template_starts_a_job,
        replicas_share_one_job, in_audit_mode_nobody_waits_and_the_history_tells, a_late_death_of_an_update_becomes_an_event])
