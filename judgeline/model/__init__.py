"""Frozen records that describe problems, submissions and results."""
