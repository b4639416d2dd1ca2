"""Numerical solvers on plain arrays."""
