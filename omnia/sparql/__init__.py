"""SPARQL over any triples, in a process that can be stopped. It knows no stories."""
