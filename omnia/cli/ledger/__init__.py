"""`omnia ledger`."""
