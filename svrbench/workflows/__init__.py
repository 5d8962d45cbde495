"""What each command does, as a short script over the other packages."""
