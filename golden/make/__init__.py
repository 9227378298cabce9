"""The seeded program that makes the bundled studies. Everything in them is simulated."""
