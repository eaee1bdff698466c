"""What is learnt about a problem by running its solutions."""
