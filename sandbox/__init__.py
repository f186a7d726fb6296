"""Run untrusted Python."""
