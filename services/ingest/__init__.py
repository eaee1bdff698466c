"""Takes problems and submissions, by HTTP and AMQP."""
