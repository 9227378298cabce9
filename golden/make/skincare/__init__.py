"""The skincare study: a catalogue, its scoring runs, and those who review them."""
