"""What each provider has been told of a session: handoffs, forks and the archive."""
