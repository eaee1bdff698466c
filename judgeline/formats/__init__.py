"""One loader for each package format, each giving the same `Package`."""
