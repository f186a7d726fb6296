"""Comparator networks: their goals, proofs, readers and exports."""
