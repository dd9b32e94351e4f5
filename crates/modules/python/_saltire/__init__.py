"""The child process in which Saltire runs a site's Python."""
