"""Statistics of cross-validated scores."""
