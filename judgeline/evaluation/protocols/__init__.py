"""How each kind of jury program is called, and how its decision is read."""
