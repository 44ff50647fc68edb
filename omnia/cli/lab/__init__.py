"""`omnia lab`."""
