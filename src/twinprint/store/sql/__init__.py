"""What the SQLite and Postgres stores share: the same tables, and SQL that both understand."""
