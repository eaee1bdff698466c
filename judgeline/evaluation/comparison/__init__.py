"""Comparing output with an answer as it arrives, in bounded memory."""
