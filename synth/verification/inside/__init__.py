"""The part of verification that runs inside the sandbox, under the same policy as the sort."""
