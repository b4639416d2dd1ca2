"""The nested search: from a Dataset and a Split to a Model."""
