"""Every public call and source, with one factor at a time moved from a base case."""
