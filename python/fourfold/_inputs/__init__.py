"""Reduces containers to what the native module takes."""
