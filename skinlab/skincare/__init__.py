"""Ingredient lists, safety rules and routines."""
