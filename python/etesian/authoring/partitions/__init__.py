"""Asset partitions: their timetables, and how the key of an update becomes the keys of runs."""
