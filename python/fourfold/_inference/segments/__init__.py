"""The search for weak segments. docs/segments.md has the method."""
