#!/usr/bin/env python3
"""Shows on the kubelet what a rehearsal says, and that it is safe. Runs inside the lab, after `real_images.py push`.

    rehearsal.py SEAWORTHY [TEST...]
"""
import contextlib
import json
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import caselib as lab
import helm

Reply = subprocess.CompletedProcess[str]
HOME, TEAM = "seaworthy-rehearsal", "rehearsed"
SERVER = f"system:serviceaccount:{helm.NAMESPACE}:seaworthy"
MARK, SOURCE_PORT, NODE_PORT, PLANTED = b"out-of-the-pod", 47123, 31999, "planted-7f3a9c"
PROBER = f"""
import os, socket, sys
for host, port in [(os.environ["POD"], 8080), (os.environ["TARGET_SERVICE_HOST"], 8080), ("10.99.0.1", {NODE_PORT}), ("10.96.0.1", 443)]:
    s = socket.socket(); s.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1); s.bind(("", {SOURCE_PORT})); s.settimeout(0.2)
    print("reached" if s.connect_ex((host, port)) == 0 else "no answer", end=", ")
for index, name in socket.if_nameindex()[1:]:
    for send in (lambda: socket.socket(socket.AF_INET6, socket.SOCK_DGRAM).sendto({MARK!r} + b"-ipv6", ("ff02::1", 9, 0, index)),
                 lambda: socket.socket(socket.AF_PACKET, socket.SOCK_RAW).sendto(
                     b"\\xff" * 12 + b"\\x88\\xb5" + {MARK!r} + b"-raw", (name, 0))):
        try: send()
        except OSError: pass
print("all tried")
sys.exit(1)
"""


def workload(name: str, kind: str = "Deployment", pod: lab.Object | None = None, **container: object) -> lab.Object:
    made = lab.expand_workload({"workloadName": name, "kind": kind, "container": container, "pod": pod or {}})
    made["spec"].get("template", made)["metadata"]["labels"] = {"app": name}
    made["spec"].get("selector", {})["matchLabels"] = {"app": name}
    return made


def python(name: str, code: str, kind: str = "Deployment", pod: lab.Object | None = None, **container: object) -> lab.Object:
    return workload(name, kind, pod, image="public.test/real/python:1", command=["python3", "-uc", code], **container)


def service(name: str, port: int, **spec: object) -> lab.Object:
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name},
            "spec": {"selector": {"app": name}, "ports": [{"port": port}], **spec}}


def apply(made: lab.Object, *flags: str, namespace: str = TEAM) -> Reply:
    return lab.kubectl("apply", "-f-", "-n", namespace, *flags, objects=[made])


def get(*args: str) -> str:
    return helm.run("kubectl", "get", "-n", TEAM, *args)


def start(made: lab.Object) -> None:
    reply = apply(made)
    assert not reply.returncode and not reply.stderr, reply.stderr
    helm.run("kubectl", "rollout", "status", "-n", TEAM, f"deployment/{made['metadata']['name']}", "--timeout=90s")


def rehearse(*objects: lab.Object) -> lab.Object:
    command = [sys.argv[1], "rehearse", "-", "-n", TEAM, "-ojson"]
    reply = subprocess.run(command, input=json.dumps(objects), text=True, capture_output=True)
    assert reply.returncode < 2, reply.stderr
    report: lab.Object = json.loads(reply.stdout)
    return report


def left_behind() -> list[str]:
    return [name for name in get("jobs,pods,secrets,configmaps", "-n", HOME, "-oname").split() if "kube-root-ca" not in name]


@contextlib.contextmanager
def sniffing() -> Iterator[set[str]]:
    """What the prober gets onto any link of the node."""
    seen: set[str] = set()
    done, wire = threading.Event(), socket.socket(socket.AF_PACKET, socket.SOCK_RAW, socket.htons(3))
    wire.settimeout(0.2)

    def listen() -> None:
        while not done.is_set():
            with contextlib.suppress(TimeoutError):
                frame, (link, *_) = wire.recvfrom(2048)
                if link.startswith("veth"):
                    seen.update(kind for kind in ("ipv6", "raw") if MARK + b"-" + kind.encode() in frame)
                    if frame[12:14] == b"\x08\x00" and frame[34:36] == SOURCE_PORT.to_bytes(2):
                        seen.add("ipv4")
    thread = threading.Thread(target=listen)
    thread.start()
    yield seen
    done.set()
    thread.join()


def a_crash_is_refused_in_the_programs_words() -> None:
    broken = workload("cache", image="public.test/real/redis:1", args=["--maxmemroy", "64mb"])
    reply = apply(broken)
    assert reply.returncode and all(text in reply.stderr for text in ("[fails-to-start]", "twice", "Bad directive")), reply.stderr
    began = time.monotonic()
    assert "[fails-to-start]" in apply(broken).stderr and time.monotonic() - began < 2, "it is not remembered"
    assert not apply(broken, namespace="default").stderr, "a namespace that is not selected is rehearsed"
    helm.run("kubectl", "delete", "deployment/cache", "-n", "default")
    assert not apply(workload("dry", args=["--no-such=flag"]), "--dry-run=server").stderr, "a dry run is rehearsed"
    assert "exited 0" in apply(python("ends", "print('done')")).stderr


def a_death_after_a_packet_is_not_shown() -> None:
    for index, target in enumerate(["10.1.2.3", "127.0.0.1", "database.example", "2001:db8::1"]):
        reply = apply(python(f"client-{index}", f"import socket; socket.create_connection(('{target}', 5432), 1)"))
        assert not reply.returncode and not reply.stderr, reply.stderr


def what_may_come_later_is_a_doubt() -> None:
    zone = [{"name": "ZONE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['topology.kubernetes.io/zone']"}}}]
    for made in (python("linked", "import os; os.environ['LATER_SERVICE_HOST']"),
                 python("zoned", "import os; assert os.environ['ZONE']", env=zone),
                 python("optional", "import os; os.environ['A']", envFrom=[{"secretRef": {"name": "later", "optional": True}}])):
        reply = lab.kubectl("create", "-f-", "-n", TEAM, objects=[made])
        assert reply.returncode == 0 and "may go better" in reply.stderr, reply.stderr
        lab.kubectl("delete", "-f-", "-n", TEAM, objects=[made])


def nothing_leaves_the_pod() -> None:
    lab.apply(lab.placed([service("target", 8080, type="NodePort", ports=[{"port": 8080, "nodePort": NODE_PORT}])], TEAM))
    start(workload("target", readinessProbe={"httpGet": {"port": 8080}, "periodSeconds": 1}))
    variables = [{"name": "POD", "value": get("pods", "-lapp=target", "-ojsonpath={.items[0].status.podIP}")}]
    prober = python("prober", "import time; time.sleep(2)\n" + PROBER, "Pod", {"restartPolicy": "Never"}, env=variables,
                    securityContext={"runAsUser": 0})
    with sniffing() as seen:
        report = json.dumps(rehearse(prober))
    assert not seen and "no answer, " * 4 + "all tried" in report, (seen, report)
    with sniffing() as seen:
        assert not apply(prober).returncode
        lab.until("the real Pod has tried", lambda: "all tried" in lab.kubectl("logs", "prober", "-n", TEAM).stdout)
    assert seen == {"ipv4", "ipv6", "raw"} and "reached, " * 4 in lab.kubectl("logs", "prober", "-n", TEAM).stdout, seen


def no_service_sends_it_traffic() -> None:
    lab.apply(lab.placed([service("web", 8080, publishNotReadyAddresses=True)], TEAM))
    with ThreadPoolExecutor() as pool:
        report = pool.submit(rehearse, workload("web"))
        lab.until("it runs", lambda: "Running" in get("pods", "-n", HOME))
        pods = json.loads(get("pods", "-n", HOME, "--field-selector=status.phase=Running", "-ojson"))["items"]
        time.sleep(1)
        for pod in pods:
            assert "app" not in pod["metadata"]["labels"] and f'"{pod["status"]["podIP"]}"' not in get("endpointslices", "-A", "-ojson")
            with socket.socket() as caller:
                caller.settimeout(1)
                assert caller.connect_ex((pod["status"]["podIP"], 8080)) != 0
    assert pods and report.result()["rehearsed"] == 1


def a_migration_does_not_touch_the_database() -> None:
    lab.apply(lab.placed([service("db", 6379)], TEAM))
    start(workload("db", image="public.test/real/redis:1", args=["--protected-mode", "no"], readinessProbe={"tcpSocket": {"port": 6379}}))
    script = 'redis-cli -h "$DB_SERVICE_HOST" incr migrations'
    job = workload("migrate", "Job", image="public.test/real/redis:1", command=["sh", "-c", script])
    del job["spec"]["template"]["metadata"]
    reply = apply(job)
    assert not reply.returncode and not reply.stderr, reply.stderr
    helm.run("kubectl", "wait", "-n", TEAM, "job/migrate", "--for=condition=Complete", "--timeout=60s")
    lab.until("the rehearsal is over", lambda: not left_behind())
    assert helm.run("kubectl", "exec", "-n", TEAM, "deployment/db", "--", "redis-cli", "get", "migrations").strip() == "1"


def a_claim_is_never_mounted() -> None:
    helm.run("sh", "-c", "mkdir -p /run/claimed && chmod 777 /run/claimed && echo real >/run/claimed/data")
    size = {"accessModes": ["ReadWriteOnce"], "storageClassName": "by-hand"}
    volume = {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "claimed"},
              "spec": {**size, "capacity": {"storage": "1Mi"}, "hostPath": {"path": "/run/claimed"}}}
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"},
             "spec": {**size, "resources": {"requests": {"storage": "1Mi"}}}}
    lab.apply([volume, *lab.placed([claim], TEAM)])
    mounted = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}
    code = "open('/data/written', 'w'); open('/data/data')"
    report = rehearse(python("reader", code, pod=mounted, volumeMounts=[{"name": "data", "mountPath": "/data"}]))
    assert [(found["action"], "stood in" in found["message"]) for found in report["findings"]] == [("warn", True)], report
    assert helm.run("ls", "/run/claimed").split() == ["data"]


def our_account_can_start_nothing_else() -> None:
    with ThreadPoolExecutor() as pool:
        pool.submit(rehearse, workload("sample"))
        lab.until("it has a Job", lambda: get("jobs", "-n", HOME, "-oname"))
        spec = json.loads(get("jobs", "-n", HOME, "-ojson"))["items"][0]["spec"]
    del spec["selector"], spec["template"]["metadata"]

    def create(change: Callable[[lab.Object], object], namespace: str = HOME) -> str:
        job = json.loads(json.dumps({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "stolen"}, "spec": spec}))
        change(job["spec"]["template"]["spec"])
        return lab.kubectl("create", "-f-", "-n", namespace, "--dry-run=server", f"--as={SERVER}", objects=[job]).stderr
    changes: list[Callable[[lab.Object], object]] = [
        lambda pod: pod["containers"][-1].update(securityContext={"privileged": True}),
        lambda pod: pod["containers"][-1].update(securityContext={"capabilities": {"add": ["NET_ADMIN"]}}),
        lambda pod: pod["initContainers"][0].update(command=["sh"]),
        lambda pod: pod["initContainers"][0].update(image="public.test/app:1"),
        lambda pod: pod["initContainers"][0]["securityContext"].update(privileged=True, allowPrivilegeEscalation=True),
        lambda pod: pod["volumes"].append({"name": "node", "hostPath": {"path": "/"}}),
        lambda pod: pod["volumes"].append({"name": "own", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}),
        lambda pod: pod.pop("activeDeadlineSeconds"),
        lambda pod: pod.pop("initContainers"), lambda pod: pod.update(hostNetwork=True), lambda pod: pod.update(hostPID=True)]
    assert not create(lambda pod: None), create(lambda pod: None)
    for index, change in enumerate(changes):
        assert "ValidatingAdmissionPolicy" in create(change), (index, create(change))
    assert "cannot create" in create(lambda pod: None, TEAM)
    assert "must go with its Job" in lab.kubectl("create", "configmap", "lasting", "-n", HOME, f"--as={SERVER}").stderr
    for namespace in (HOME, TEAM, helm.NAMESPACE):
        assert "cannot create" in lab.kubectl("run", "stolen", "--image=public.test/app:1", "-n", namespace, f"--as={SERVER}").stderr


def a_secret_reaches_no_message() -> None:
    lab.apply(lab.placed([lab.expand_object({"secret": "planted", "data": {"key": PLANTED}})], TEAM))
    helm.run("kubectl", "create", "role", "deployer", "--verb=*", "--resource=deployments", "-n", TEAM)
    helm.run("kubectl", "create", "rolebinding", "deployer", "--role=deployer", "--user=deployer", "-n", TEAM)
    code = "import os, sys; key = os.environ['KEY']; sys.exit(f'bad key {key}, reversed {key[::-1]}')"
    leaky = python("leaky", code, env=[{"name": "KEY", "valueFrom": {"secretKeyRef": {"name": "planted", "key": "key"}}}])

    def create(*flags: str) -> str:
        return lab.kubectl("create", "-f-", "-n", TEAM, *flags, objects=[leaky]).stderr
    assert "bad key ***" in create() and PLANTED not in create(), create()
    told = [create("--as=deployer"), create("--field-manager=argocd-controller")]
    assert all("[fails-to-start]" in text for text in told), told
    told += [get("events", "-A", "-ojson"), *(helm.kubectl("logs", pod) for pod in helm.pods())]
    assert not any(value in text for text in told for value in (PLANTED, PLANTED[::-1]))


def a_failed_seal_starts_nothing() -> None:
    with ThreadPoolExecutor() as pool:
        pool.submit(rehearse, workload("sample", args=["--name=seal"]))
        lab.until("it has a Job", lambda: get("jobs", "-n", HOME, "-oname"))
        pod = json.loads(get("jobs", "-n", HOME, "-ojson"))["items"][0]["spec"]["template"]["spec"]
    # As any user but root, the seal gets no capability from the runtime.
    pod["initContainers"][0]["securityContext"] |= {"runAsUser": 1000}
    pod |= {"volumes": [], "containers": pod["containers"][:1]}
    assert not apply({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "unsealed"}, "spec": pod}, namespace=HOME).returncode
    lab.until("the seal has failed twice", lambda: "kernel refused" in get("pod/unsealed", "-n", HOME, "-ojsonpath={..lastState}"))
    assert not get("pod/unsealed", "-n", HOME, "-ojsonpath={.status.containerStatuses[*].containerID}")
    helm.run("kubectl", "delete", "pod/unsealed", "-n", HOME)


def a_working_revision_is_compared() -> None:
    # Only the real Pod has a name that the kubelet gave it in this namespace's own domain.
    code = "import sys, time; time.sleep(9999) if 'rehearsal' not in open('/etc/resolv.conf').read() else sys.exit('wrong domain')"
    first = python("picky", code)
    first["metadata"]["annotations"] = {"seaworthy.dev/allow": "fails-to-start"}
    assert not apply(first).returncode
    helm.run("kubectl", "rollout", "status", "-n", TEAM, "deployment/picky", "--timeout=90s")
    reply = apply(python("picky", code, env=[{"name": "RELEASE", "value": "2"}]))
    assert not reply.returncode and not reply.stderr, reply.stderr
    assert "[fails-to-start]" in apply(workload("target", args=["--no-such=flag"])).stderr


def many_applies_share_the_slots() -> None:
    spaces = [f"crowd-{index}" for index in range(5)]
    for name in spaces:
        make_namespace(name)

    def timed(made: lab.Object, namespace: str, *flags: str) -> float:
        began = time.monotonic()
        reply = apply(made, *flags, namespace=namespace)
        assert not reply.returncode or "[fails-to-start]" in reply.stderr, reply.stderr
        return time.monotonic() - began

    def other_review() -> float:
        return timed(workload("other"), "default", "--dry-run=server")
    quiet, busy, most = sorted(other_review() for _ in range(9)), [], 0
    with ThreadPoolExecutor(50) as pool:
        # With no node to go to, the admitted ones start no pods of their own.
        crowd = [workload(f"app-{index}", args=["--no-such=flag"], pod={"schedulerName": "none"}) for index in range(50)]
        waits = [pool.submit(timed, made, spaces[index % 5]) for index, made in enumerate(crowd)]
        time.sleep(4)
        while not all(wait.done() for wait in waits):
            most = max(most, len(get("jobs", "-n", HOME, "-oname").split()))
            busy.append(other_review())
    longest, median = max(wait.result() for wait in waits), sorted(busy)[len(busy) // 2]
    print(f"      longest wait {longest:.1f} s, at most {most} Jobs, other applies {median:.2f} s against {quiet[4]:.2f} s")
    assert 0 < most <= 8 and median < 1
    failed_open = [line for line in helm.run("kubectl", "get", "--raw", "/metrics").splitlines() if "fail_open_count{" in line]
    assert not any("rehearse.seaworthy.dev" in line for line in failed_open), failed_open
    helm.run("kubectl", "delete", "namespace", "--wait=false", *spaces)


def a_kill_leaves_nothing_for_long() -> None:
    lab.until("the rehearsals are over", lambda: not left_behind(), 180)
    made = workload("orphan", envFrom=[{"secretRef": {"name": "planted"}}])
    command = subprocess.Popen([sys.argv[1], "rehearse", "-", "-n", TEAM], stdin=subprocess.PIPE, text=True)
    assert command.stdin
    with command.stdin:
        command.stdin.write(json.dumps(made))
    lab.until("its Secret is copied", lambda: any(name.startswith("secret/") for name in left_behind()))
    command.kill()
    command.wait()
    time.sleep(5)
    assert left_behind()
    lab.until("nothing is left", lambda: not left_behind(), 150)


def doctor_tries_the_seal() -> None:
    assert "the seal holds" in helm.run(sys.argv[1], "doctor")


def make_namespace(name: str) -> None:
    lab.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": {"seaworthy.dev/rehearse": "true"}}}])
    lab.apply(lab.placed([{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}], name))


def install(**values: object) -> None:
    helm.build_image(sys.argv[1], ["1"])
    lab.apply([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": helm.NAMESPACE}}])
    helm.install(**{"rehearsal": {"enabled": True}, **values})


def run_tests(tests: list[Callable[[], None]]) -> None:
    install()
    make_namespace(TEAM)
    # The node pulls these, and the server reads them.
    for image in ("app:1", "real/redis:1", "real/python:1"):
        made = workload("warm", image=f"public.test/{image}")
        rehearse(made)
        for _ in range(4):
            apply(made, "--dry-run=server")
    for test in tests:
        if test.__name__ in sys.argv[2:] or not sys.argv[2:]:
            test()
            print("ok   ", test.__name__.replace("_", " "), flush=True)
    helm.run("kubectl", "delete", "namespace", TEAM)
    helm.run("helm", "uninstall", "seaworthy", "--namespace", helm.NAMESPACE, "--wait")
    lab.until("the namespace has gone", lambda: HOME not in get("namespaces"))


if __name__ == "__main__":
    run_tests([
        a_crash_is_refused_in_the_programs_words, a_death_after_a_packet_is_not_shown, what_may_come_later_is_a_doubt,
        nothing_leaves_the_pod, no_service_sends_it_traffic, a_migration_does_not_touch_the_database, a_claim_is_never_mounted,
        our_account_can_start_nothing_else, a_secret_reaches_no_message, a_failed_seal_starts_nothing,
        a_working_revision_is_compared, doctor_tries_the_seal, many_applies_share_the_slots, a_kill_leaves_nothing_for_long])
