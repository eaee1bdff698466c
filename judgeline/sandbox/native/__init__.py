"""The default back end: a resident launcher in a bubblewrap jail, with cgroups."""
