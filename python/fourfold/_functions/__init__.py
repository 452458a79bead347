"""The functions that have scikit-learn's signatures."""
