"""The messages and queues that connect platforms and stages."""
