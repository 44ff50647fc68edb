"""What reads and writes both stand on: the session, ids, the rules and the wording of records."""
