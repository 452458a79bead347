"""Counts the batches of a source into states, which it is handed blank and never imports."""
