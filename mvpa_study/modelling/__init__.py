"""Getting a table ready for a model, in the same way for analyses and for steps."""
