"""The order among the work that the host queues."""
