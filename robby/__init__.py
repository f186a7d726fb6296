"""Robby the Robot."""
