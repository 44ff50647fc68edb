"""From a request to triples, and from those to the derived tables."""
