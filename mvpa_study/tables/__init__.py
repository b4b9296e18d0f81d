"""Tables of subjects by variables, and what is known about their columns."""
