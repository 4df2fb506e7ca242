#!/usr/bin/env python3
"""Runs every case with no webhook, and grades what `seaworthy audit -A` then says. Runs inside the lab.

    audit.py SEAWORTHY
"""
import json
import subprocess
import sys
import time
from typing import Any

import caselib as lab

PREFIX = "audit-"


def fault(case: lab.Case, findings: list[dict[str, Any]]) -> str:
    named = [finding for finding in findings if case.names in f"{finding['message']} {finding['fix']}"]
    if case.truth == "runs" and any(finding["action"] == "deny" for finding in findings):
        return "a working workload is denied"
    if case.verdict in ("deny", "warn") and not case.later and [finding["action"] for finding in named] != [case.verdict]:
        return f"wanted one {case.verdict} that names {case.names!r}"
    if case.verdict == "fix" and [finding["action"] for finding in findings] != ["patch"]:
        return "wanted one patch"
    return "wanted silence" if case.verdict == "allow" and findings else ""


def main(program: str) -> int:
    cases = [case for case in lab.load([]) if case.smoke and case.truth != "policy"]
    lab.prepare(cases, PREFIX)
    lab.apply([o for case in cases for o in lab.placed([case.workload, *case.later], PREFIX + case.name)])
    working = [PREFIX + case.name for case in cases if case.truth == "runs"]
    lab.until("the working cases run", lambda: set(map(lab.outcomes().get, working)) == {"runs"}, 420)
    time.sleep(10)
    report = json.loads(subprocess.run([program, "audit", "-A", "-o", "json"], text=True, capture_output=True).stdout)
    wrong = 0
    for case in cases:
        findings = [finding for finding in report["findings"] if finding["namespace"] == PREFIX + case.name]
        findings = [finding for finding in findings if finding["action"] != "audit"]
        if why := fault(case, findings):
            wrong += 1
            print(f"WRONG {case.name}: {why}", *(f"{finding['action']} {finding['message']}" for finding in findings), sep="\n  ")
    print(f"audit is right about {len(cases) - wrong} of {len(cases)} running cases")
    # Pods that go on crashing would draw crashes-elsewhere for later cases.
    lab.clean_up(cases, PREFIX)
    lab.until("the cases' pods are gone", lambda: PREFIX not in lab.kubectl("get", "pods", "-A").stdout, 420)
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
