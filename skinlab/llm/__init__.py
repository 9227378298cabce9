"""Prompts and reply schemas made from the rubric, the runner, and its providers."""
