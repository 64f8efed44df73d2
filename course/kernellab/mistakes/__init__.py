"""The mistakes that the lessons teach how to avoid, in one TOML file for each notebook."""
