"""Demo data, styles and the logo."""
