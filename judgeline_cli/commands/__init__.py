"""Each module defines `command`."""
