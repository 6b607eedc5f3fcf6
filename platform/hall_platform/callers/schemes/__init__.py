"""A module for each kind of credential. Each turns one into a `Proof`, and caches that briefly."""
