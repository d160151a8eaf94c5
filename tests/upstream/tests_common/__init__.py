"""The fixtures and helpers that Airflow's tests import, made to work under both Airflow and etesian.

Airflow's own package of this name was last published for 3.0. Its helpers that still fit are used from there, and
the rest are written here. What differs between the two engines is in `sides`.
"""

RUNNING_TESTS_AGAINST_AIRFLOW_PACKAGES = True
