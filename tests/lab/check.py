#!/usr/bin/env python3
"""Grades `seaworthy check --cluster --images` on the cases, as `score` grades the webhook. Runs inside the lab.

    check.py SEAWORTHY [CASE-FILE-OR-DIRECTORY...]
"""
import json
import subprocess
import sys
import time
from pathlib import Path

import caselib as lab

ANSWERS = {"deny": "deny", "patch": "fix", "warn": "warn"}


def main(program: str, paths: list[str]) -> int:
    cases, prefix = lab.load([Path(path) for path in paths]), f"c{int(time.time()) % 10000}-"
    lab.prepare(cases, prefix)
    # Some cases need their given pods to have been scheduled.
    time.sleep(15)
    workloads = json.dumps([placed for case in cases for placed in lab.placed([case.workload], prefix + case.name)])
    command = [program, "check", "-", "--cluster", "--images", "-o", "json"]
    checked = subprocess.run(command, input=workloads, text=True, capture_output=True)
    findings, wrong, answers = json.loads(checked.stdout)["findings"], 0, []
    for case in cases:
        own = [finding for finding in findings if finding["namespace"] == prefix + case.name]
        actions = {finding["action"] for finding in own}
        got = next((answer for action, answer in ANSWERS.items() if action in actions), "allow")
        said = [f"[{finding['rule']}] {finding['message']} {finding['fix']}" for finding in own if finding["action"] == got]
        answers.append((case, got))
        if not case.accepts(got, said):
            wrong += 1
            print(f"WRONG {case.name}: wanted {case.verdict}, got {got}: {said}")
    lab.clean_up(cases, prefix)
    print(lab.tally(answers))
    print(f"check is right about {len(cases) - wrong} of {len(cases)} cases")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
