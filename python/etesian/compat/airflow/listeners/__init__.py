from pluggy import HookimplMarker

hookimpl = HookimplMarker("airflow")
