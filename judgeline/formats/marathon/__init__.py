"""`marathon@1`: a tester, and a range of seeds for each phase."""
