"""Every public call beside scikit-learn, with one factor at a time moved from a base case."""
