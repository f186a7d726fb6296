"""What runs inside the sandbox beside any function, under the same policy."""
