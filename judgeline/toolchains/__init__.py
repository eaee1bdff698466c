"""Languages as data records, and building programs with them."""
