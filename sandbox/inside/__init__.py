"""The workers' side of the sandbox. Some of these modules alter the standard library."""
