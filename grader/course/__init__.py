"""Tools for whoever keeps a course: stubs from solutions, and proofs of the checks."""
