"""The `docker` and `gvisor` back ends. `backend.py` explains how the parts fit."""
