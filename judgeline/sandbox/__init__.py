"""Single-use containers behind one interface."""
