"""What a function has to do, and the inputs that put it to the test."""
