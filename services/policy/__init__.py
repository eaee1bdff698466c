"""Pins a problem version and applies its source rules."""
