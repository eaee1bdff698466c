"""One seed of a marathon: the tester and the solution, each in a container of its own."""
