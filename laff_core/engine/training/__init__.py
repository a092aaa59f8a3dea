"""Recipes, and the one loop that they share."""
