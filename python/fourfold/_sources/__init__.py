"""Turns files, tables and clusters into batches for an accumulator, without holding their rows."""
