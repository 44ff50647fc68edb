"""The ledger's file, and the world that it reads as."""
