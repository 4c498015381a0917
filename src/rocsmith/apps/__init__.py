"""A project of the user's own: describing it in recipes, and its edit loop."""
