"""Running analyses outside the web server, with progress and cancelling."""
