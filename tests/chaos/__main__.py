"""`make chaos`. Exits with 1 when it finds anything wrong, and then keeps the logs."""

import argparse
import logging
import secrets
import shutil
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

from tests.chaos.run import Plan, run
from tests.chaos.without_guard import GUARDS
from tests.support.servers import running_servers

_SHOWN_OF_A_KIND = 8


def main():
    parser = argparse.ArgumentParser(prog="make chaos")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--size", type=int, default=1000, help="submissions, at least 20")
    parser.add_argument("--without", choices=GUARDS, help="take a guard out: the run must fail")
    plan = Plan(**vars(parser.parse_args()))
    if plan.size < 20:
        parser.error("the size must be at least 20")
    logging.disable()  # Our own AMQP client would report every outage.
    say, folder = partial(print, flush=True), Path(tempfile.mkdtemp(prefix="chaos-"))
    say(f"Seed {plan.seed}, {plan.size} submissions. Logs are in {folder}")
    kinds = defaultdict(list)
    with running_servers(folder / "servers") as servers:
        for finding in run(plan, servers, folder, say):
            kinds[finding.partition(":")[0]].append(finding)
    for kind, findings in kinds.items():
        say(f"\n{len(findings)} of the kind {kind!r}:", *findings[:_SHOWN_OF_A_KIND], sep="\n  ")
    if kinds:
        sys.exit(f"\nFAILED with seed {plan.seed}. Logs are in {folder}")
    shutil.rmtree(folder)
    say(f"Passed with seed {plan.seed}.")


main()
