"""What `judgeline up` starts and supervises: the broker, the database and every stage."""
