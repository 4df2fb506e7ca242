#!/usr/bin/env python3
"""Grades `seaworthy check --cluster --images` on the cases, as `score` grades the webhook. Runs inside the lab.

    check.py SEAWORTHY CASE-FILE-OR-DIRECTORY...
"""
import json
import subprocess
import sys
import time
from pathlib import Path

import caselib as lab

ACCEPTED = {"admit": {"allow", "warn"}, "flag": {"warn", "deny"}, "any": {"allow", "warn", "deny"}}


def main(program: str, paths: list[str]) -> int:
    cases, prefix = lab.load([Path(path) for path in paths]), f"c{int(time.time()) % 10000}-"
    lab.prepare(cases, prefix)
    # Some cases need their given pods to have been scheduled.
    time.sleep(15)
    workloads = json.dumps([placed for case in cases for placed in lab.placed([case.workload], prefix + case.name)])
    command = [program, "check", "-", "--cluster", "--images", "-o", "json"]
    checked = subprocess.run(command, input=workloads, text=True, capture_output=True)
    findings, wrong = json.loads(checked.stdout)["findings"], 0
    for case in cases:
        own = [finding for finding in findings if finding["namespace"] == prefix + case.name]
        got = next((action for action in ("deny", "warn") if any(finding["action"] == action for finding in own)), "allow")
        said = " ".join(f"{finding['message']} {finding['fix']}" for finding in own if finding["action"] == got)
        if got not in ACCEPTED.get(case.verdict, {case.verdict}) or (case.verdict in ("deny", "warn", "flag") and case.names not in said):
            wrong += 1
            print(f"WRONG {case.name}: wanted {case.verdict}, got {got}: {said}")
    lab.clean_up(cases, prefix)
    print(f"check is right about {len(cases) - wrong} of {len(cases)} cases")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
