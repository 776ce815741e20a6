"""What hostler needs from the operating system. It imports nothing else of hostler."""
