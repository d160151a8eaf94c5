"""Corners of Airflow's API that are there for users' code, and that need more than `utils` may import."""
