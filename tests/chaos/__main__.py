"""`make chaos`. Exits with 1 when it finds anything wrong, and then keeps the logs."""

import argparse
import json
import logging
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from judgeline.toolchains import installation
from tests.chaos.cluster import running_cluster
from tests.chaos.run import Plan, run
from tests.chaos.without_guard import GUARDS
from tests.chaos.workload import TOOLCHAINS
from tests.support.configured import load_catalog
from tests.support.servers import in_memory, running_servers

_SHOWN_OF_A_KIND = 8


def main():
    parser = argparse.ArgumentParser(prog="make chaos")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--size", type=int, default=1000, help="submissions, at least 20")
    parser.add_argument("--without", choices=GUARDS, help="take a guard out: the run must fail")
    parser.add_argument("--cluster", action="store_true", help="three of each server; needs root")
    parser.add_argument("--keep", action="store_true", help="keep the logs even if it passes")
    options = vars(parser.parse_args())
    keep = options.pop("keep")
    running = running_cluster if options.pop("cluster") else running_servers
    plan = Plan(**options)
    if running is running_cluster and os.geteuid():
        parser.error("a cluster needs root, to make its network namespaces")
    if plan.size < 20:
        parser.error("the size must be at least 20")
    logging.disable()  # Our own AMQP client would report every outage.
    folder, began = Path(tempfile.mkdtemp(prefix="chaos-")), time.monotonic()

    def say(*words, sep=" "):
        print(*words, sep=sep, flush=True)
        with (folder / "report.txt").open("a") as report:
            print(*words, sep=sep, file=report)

    say(f"Seed {plan.seed}, {plan.size} submissions. Logs are in {folder}")
    kinds = defaultdict(list)
    for name in TOOLCHAINS:
        installation.install(load_catalog().get(name).environment)
    (server_logs := folder / "servers").mkdir()
    with in_memory(server_logs) as path, running(path) as servers:
        for finding in run(plan, servers, folder, say):
            kinds[finding.partition(":")[0]].append(finding)
    for kind, findings in kinds.items():
        say(f"\n{len(findings)} of the kind {kind!r}:", *findings[:_SHOWN_OF_A_KIND], sep="\n  ")
    if kinds:
        (folder / "findings.json").write_text(json.dumps(kinds, indent=1))
        sys.exit(f"\nFAILED with seed {plan.seed}. Logs are in {folder}")
    if not keep:
        shutil.rmtree(folder)
    print(f"Passed with seed {plan.seed}, in {time.monotonic() - began:.0f} s.")


main()
