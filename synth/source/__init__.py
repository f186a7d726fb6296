"""Python source that is read and cut down here, and never run."""
