"""The parts that models play, each with its template."""
