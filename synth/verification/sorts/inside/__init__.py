"""What runs inside the sandbox beside a sort, under the same policy."""
