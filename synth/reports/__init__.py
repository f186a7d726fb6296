"""Runs and grammars as people read them: pages, charts and comparisons."""
