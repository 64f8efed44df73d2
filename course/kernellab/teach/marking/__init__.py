"""The web application for manual marking."""
