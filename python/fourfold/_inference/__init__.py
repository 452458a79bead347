"""Intervals, paired tests and gates."""
