"""Counts the rows of files, tables and clusters, without holding them."""
