"""What every stage shares: settings, the broker, retries, leases and metrics."""
