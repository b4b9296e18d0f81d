"""The Dash pieces that every tab is made of."""
