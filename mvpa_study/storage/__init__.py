"""Where studies live on disk."""
