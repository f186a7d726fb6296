"""The part of grading that runs inside the sandbox, under the same policy as the answer."""
