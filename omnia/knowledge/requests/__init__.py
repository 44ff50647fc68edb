"""The requests and their replies: one set of models for Python, the command line and the servers."""
