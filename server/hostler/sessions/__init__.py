"""Sessions: the queue, turns, approvals, handoffs, fallbacks and recovery."""
