"""SQLAlchemy sessions. Their SQL runs in this process, on the rows that it needs of the engine's views."""
