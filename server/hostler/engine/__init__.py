"""Running a session: its turns, its provider and the promises of its event stream."""
