"""Import a learning platform's downloads into submitted/, and export grades to its sheets."""
