"""Datalog and SPARQL, as a user types them."""
