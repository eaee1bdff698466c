"""Running one test or grader, and making a verdict of what happened."""
