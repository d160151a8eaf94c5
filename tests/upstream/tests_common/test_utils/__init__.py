import os

# A module that is not in this folder comes from Airflow's published package.
__path__.append(os.path.join(os.environ["UPSTREAM_HELPERS"], "test_utils"))
