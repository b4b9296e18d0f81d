"""Studies as files: the archive that the app saves, and TOML that people write."""
