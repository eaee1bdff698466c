"""The user and the system files that a program sees, on every back end."""

SANDBOX_ID = 65534

ETC_FILES = {
    "passwd": f"sandbox:x:{SANDBOX_ID}:{SANDBOX_ID}::/tmp:/bin/sh\n",
    "group": f"sandbox:x:{SANDBOX_ID}:\n",
    "hosts": "127.0.0.1 localhost sandbox\n",
    "empty": "",
}

# Not all of /usr: applications and their data live in /usr/local, /usr/share and /usr/src.
SYSTEM_PATHS = (
    "/usr/bin",
    "/usr/lib",
    "/usr/lib64",
    "/bin",
    "/lib",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
)
