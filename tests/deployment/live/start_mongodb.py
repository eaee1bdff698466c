"""Starts as the mongo image does: a new database gets its user while only loopback can reach it."""

import os
import subprocess
from pathlib import Path

from pymongo import MongoClient

MONGOD = ["/mongodb/bin/mongod", "--dbpath=/data/db", "--quiet"]

if not Path("/data/db/WiredTiger").exists():
    user, password = (os.environ[f"MONGO_INITDB_ROOT_{name}"] for name in ("USERNAME", "PASSWORD"))
    with subprocess.Popen([*MONGOD, "--bind_ip=127.0.0.1"]) as first:
        try:
            with MongoClient("127.0.0.1") as client:
                client.admin.command("createUser", user, pwd=password, roles=["root"])
        finally:
            first.terminate()
os.execv(MONGOD[0], [*MONGOD, "--auth", "--bind_ip_all"])
