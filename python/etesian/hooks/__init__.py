"""Hooks: objects that reach an outside system through a Connection."""
