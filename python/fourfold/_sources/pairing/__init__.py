"""Pairs the rows of a source of predictions with those of a source of true labels."""
