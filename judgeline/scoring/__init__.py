"""From outcomes to a result: pure functions."""
