"""Real builds and real runs, by the commands of a space."""
