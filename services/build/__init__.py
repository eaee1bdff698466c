"""Compiles submissions and jury programs."""
