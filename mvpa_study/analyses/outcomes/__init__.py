"""What the analyses of several outcomes at once have in common."""
