"""Measures etesian beside Apache Airflow. The method is in docs/performance.md."""
