"""Polygon packages, described by `problem.xml`."""
