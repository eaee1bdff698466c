"""Runs slices of tests."""
