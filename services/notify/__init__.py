"""Tells the outside what happened."""
