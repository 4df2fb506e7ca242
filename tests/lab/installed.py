#!/usr/bin/env python3
"""What the installed chart does after admission, with two replicas and a real kubelet. Runs inside the lab.

    installed.py SEAWORTHY
"""
import json
import subprocess
import sys
import time

import caselib as lab
import helm

RUNNERS = "actions.summerwind.dev"


def seaworthy(*args: str) -> str:
    return subprocess.run([sys.argv[1], *args], text=True, capture_output=True).stdout


def enter(namespace: str, mode: str = "enforce") -> None:
    lab.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": {"seaworthy.dev/mode": mode}}},
               {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": namespace}}])


def send(verb: str, namespace: str, objects: list[lab.Object]) -> subprocess.CompletedProcess[str]:
    return lab.kubectl(verb, "--validate=false", "-ojson", "-f-", "-n", namespace, objects=objects)


def workload(name: str, container: lab.Object) -> lab.Object:
    labels = {"app": name}
    expanded = lab.expand_workload({"workloadName": name, "container": container, "spec": {"selector": {"matchLabels": labels}}})
    expanded["spec"]["template"]["metadata"]["labels"] = labels
    return expanded


def await_rollout(namespace: str, name: str) -> None:
    helm.run("kubectl", "rollout", "status", f"deployment/{name}", "-n", namespace, "--timeout=120s")


def breaking_edit() -> None:
    enter("edits")
    reference = {"name": "A", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "a"}}}
    send("create", "edits", [lab.expand_object({"configmap": "settings", "keys": ["a"]}), workload("app", {"env": [reference]})])
    await_rollout("edits", "app")
    warning = send("replace", "edits", [lab.expand_object({"configmap": "settings", "keys": ["b"]})]).stderr
    assert 'Deployment "app" would never start' in warning, warning
    lab.kubectl("delete", "pods", "--all", "-n", "edits")
    lab.until("the next start fails", lambda: "CreateContainerConfigError" in lab.kubectl("get", "pods", "-n", "edits").stdout)
    print("ok    an edit is warned of, and the next start fails as it said")


def unforeseen_crash() -> None:
    enter("staging")
    enter("production")

    def running(script: str) -> lab.Object:
        return workload("web", {"image": "public.test/shell:1", "command": ["busybox", "awk", f"BEGIN {{ {script} }}"]}
                        | {"readinessProbe": {"exec": {"command": ["echo"]}, "initialDelaySeconds": 2, "periodSeconds": 1}})

    good, broken = running('system("sleep 999")'), running('print "wrong password"; exit 3')
    assert send("create", "staging", [good]).stderr == ""
    await_rollout("staging", "web")
    time.sleep(2)
    assert send("replace", "staging", [broken]).stderr == ""
    parts = ["CrashLoopBackOff, exit code 3", "      wrong password", "Changed since revision 1, which still runs"]
    lab.until("audit explains it", lambda: all(part in seaworthy("audit", "deploy/web", "-n", "staging") for part in parts))
    print(seaworthy("audit", "deploy/web", "-n", "staging"))
    lab.until("a promotion is warned of", lambda: "crashes-elsewhere" in lab.kubectl(
        "create", "--dry-run=server", "-f-", "-n", "production", objects=[broken]).stderr)
    print("ok    audit explains a crash that no rule foresaw, and promoting that build is warned of")


def history() -> None:
    enter("trial", "audit")
    big = workload("waivable", {})
    big["spec"]["replicas"] = 2
    lab.kubectl("annotate", "namespace", "trial", "seaworthy.dev/max-replicas=1")
    assert send("create", "trial", [workload("doomed", {"command": ["/absent"]}), big]).stderr == ""
    start, said = time.monotonic(), "2 would have been refused: 1 then failed, 1 ran."
    lab.until("the outcomes are settled", lambda: said in seaworthy("audit", "--history", "-n", "trial"), 75)
    print(f"ok    both outcomes were settled in {time.monotonic() - start:.0f} s")
    helm.install(image={"repository": helm.IMAGE, "tag": "2"})
    assert said in seaworthy("audit", "--history", "-n", "trial")
    assert "Deployment staging/web" in seaworthy("audit", "--history")
    print(seaworthy("audit", "--history"))
    print("ok    the record survives an upgrade, and names the failure that was missed")


def define(kind: str) -> lab.Object:
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": f"{kind.lower()}s.{RUNNERS}"},
            "spec": {"group": RUNNERS, "scope": "Namespaced", "names": {"kind": kind, "plural": f"{kind.lower()}s"},
                     "versions": [{"name": "v1alpha1", "served": True, "storage": True, "schema": schema}]}}


def under(owner: lab.Object, name: str, rest: lab.Object) -> lab.Object:
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {key: owner["metadata"][key] for key in ("name", "uid")}
    return rest | {"metadata": {"name": name, "ownerReferences": [reference | {"controller": True}]}}


def ready_pod_storm() -> None:
    """Each Runner's pod becomes ready, so no count of stuck pods would stop it."""
    enter("runners")
    lab.apply([define(kind) for kind in ("RunnerDeployment", "RunnerReplicaSet", "Runner")])
    lab.until("the kinds are served", lambda: lab.kubectl("get", "runners,runnerreplicasets,runnerdeployments").returncode == 0)

    def store(kind: str, name: str, owner: lab.Object | None = None) -> lab.Object:
        plain = {"apiVersion": f"{RUNNERS}/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": {"replicas": 2}}
        stored: lab.Object = json.loads(send("create", "runners", [under(owner, name, plain) if owner else plain]).stdout)
        return stored

    replica_set, refusals = store("RunnerReplicaSet", "ci-1", store("RunnerDeployment", "ci")), ""
    for batch in range(0, 140, 20):
        runners = [store("Runner", f"ci-{number}", replica_set) for number in range(batch, batch + 20)]
        pods = [under(runner, runner["metadata"]["name"], lab.expand_workload({"kind": "Pod"})) for runner in runners]
        refusals += send("create", "runners", pods).stderr
        helm.run("kubectl", "wait", "pods", "--all", "--for=condition=Ready", "-n", "runners", "--timeout=180s")
    count = len(lab.kubectl("get", "pods", "-oname", "-n", "runners").stdout.split())
    assert 100 <= count <= 110 and 'RunnerDeployment "ci" — It declares spec.replicas: 2' in refusals, (count, refusals)
    print(f"ok    a storm of ready pods under replicas: 2 stopped at {count}")


def main() -> None:
    helm.build_image(sys.argv[1])
    lab.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": helm.NAMESPACE}}])
    helm.install()
    breaking_edit()
    unforeseen_crash()
    history()
    ready_pod_storm()
    lab.kubectl("delete", "namespace", "edits", "staging", "production", "trial", "runners")
    helm.run("helm", "uninstall", "seaworthy", "--namespace", helm.NAMESPACE, "--wait")


if __name__ == "__main__":
    main()
