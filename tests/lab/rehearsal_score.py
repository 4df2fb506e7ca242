#!/usr/bin/env python3
"""Puts cases to the installed chart with rehearsal on, and counts what it says. Runs inside the lab.

    rehearsal_score.py SEAWORTHY runs|fails|all [CASE-FILE-OR-FOLDER...]

`runs` and `all` have every rule on. `fails` has only fails-to-start, and starts what that does not flag to see whether it dies.
"""
import json
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import caselib as lab
import helm
import rehearsal

AT_ONCE, BATCH, SECONDS_TO_DIE = 4, 40, 20


def answer(case: lab.Case, namespace: str) -> tuple[str, str, float]:
    began = time.monotonic()
    reply = lab.kubectl("create", "-f-", "-n", namespace, objects=[case.workload])
    waited = time.monotonic() - began
    lab.kubectl("delete", "-f-", "-n", namespace, "--wait=false", objects=[case.workload])
    told = "\n".join(line for line in reply.stderr.splitlines() if reply.returncode or "] " in line or "seaworthy" in line)
    if "denied the request" in told:
        return "denied", told, waited
    return "warned" if "[" in told else "unknown" if told else "silent", told, waited


def dying(cases: list[lab.Case], prefix: str) -> set[str]:
    """Those with a container that ends, and so may be restarted, when the kubelet really runs them."""
    lab.kubectl("label", "namespace", *(prefix + case.name for case in cases), "seaworthy.dev/rehearse-")
    for case in cases:
        lab.kubectl("create", "-f-", "-n", prefix + case.name, objects=[case.workload])
    time.sleep(SECONDS_TO_DIE)
    died = set()
    for pod in json.loads(lab.kubectl("get", "pods", "-A", "-ojson").stdout)["items"]:
        for status in pod["status"].get("initContainerStatuses", []) + pod["status"].get("containerStatuses", []):
            ended = status["state"].get("terminated", {}).get("exitCode") or status["lastState"].get("terminated")
            if ended:
                died.add(pod["metadata"]["namespace"].removeprefix(prefix))
    return died


def main(which: str, paths: list[Path]) -> int:
    cases = [case for case in lab.load(paths) if case.truth == which or (which == "all" and case.truth != "policy")]
    rules = [line.split()[0] for line in helm.run(sys.argv[1], "rules").splitlines()]
    rehearsal.install(policy={"rules": {rule: "off" for rule in rules if which == "fails" and rule != "fails-to-start"}})
    prefix, counts, waits = f"r{int(time.time()) % 10000}-", Counter[tuple[str, str]](), dict[str, list[float]]()
    time.sleep(5)
    for start in range(0, len(cases), BATCH):
        batch = cases[start:start + BATCH]
        lab.prepare(batch, prefix)
        # A dry run starts nothing, and lets each replica read the image.
        for case in batch:
            lab.kubectl("create", "-f-", "-n", prefix + case.name, "--dry-run=server", objects=[case.workload])
        lab.kubectl("label", "namespace", *(prefix + case.name for case in batch), "seaworthy.dev/rehearse=true")
        with ThreadPoolExecutor(AT_ONCE) as pool:
            answers = list(pool.map(lambda case: answer(case, prefix + case.name), batch))
        unflagged = [case for case, (got, _, _) in zip(batch, answers, strict=True) if got in ("silent", "unknown")]
        died = dying(unflagged, prefix) if which == "fails" and unflagged else None
        for case, (got, told, waited) in zip(batch, answers, strict=True):
            truth = "fails without dying" if died is not None and case in unflagged and case.name not in died else case.truth
            got += ", by rehearsal" if "[fails-to-start]" in told else ""
            got += ", in its words" if "\n    | " in told or "It said:" in told else ""
            counts[truth, got] += 1
            has_probe = "readinessProbe" in json.dumps(case.workload)
            if "by rehearsal" in got or (truth == "runs" and has_probe and got == "silent"):
                waits.setdefault(truth, []).append(waited)
            print(json.dumps({"case": case.name, "truth": truth, "verdict": case.verdict, "got": got, "told": told}), flush=True)
        lab.clean_up(batch, prefix)
    for (truth, got), count in sorted(counts.items()):
        print(f"{truth}: {got}: {count}")
    for truth, seconds in waits.items():
        print(f"{truth}: median wait {statistics.median(seconds):.1f} s of {len(seconds)}")
    return int(any(truth == "runs" and got.startswith("denied") for truth, got in counts))


if __name__ == "__main__":
    sys.exit(main(sys.argv[2], [Path(path) for path in sys.argv[3:]]))
