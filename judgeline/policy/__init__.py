"""What may be submitted: languages, file names, sizes and the dictionary."""
