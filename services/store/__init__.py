"""MongoDB, which holds the truth: a module for each collection, and blobs."""
