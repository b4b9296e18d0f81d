"""The steps of a dataset's recipe. Each is a validated record that turns a table into another."""
