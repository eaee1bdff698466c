"""Kattis and ICPC packages, legacy and new, with what DOMjudge adds to them."""
