raise RuntimeError("this airflow DAG file was loaded")
