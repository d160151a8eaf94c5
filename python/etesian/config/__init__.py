"""What is set and installed: settings, providers and plugins."""
