"""All that a visitor has chosen, as one tree of parameters that is saved as they work. Pages are views of it."""
