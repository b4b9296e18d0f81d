"""One module per tab. Pages only wire components to the study."""
