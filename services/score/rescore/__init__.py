"""Keeps the leaderboards of marathons, and decides when their emails are due."""
