from etesian.shims.run_context import TIRunContext, run_of_fields

__all__ = ["TIRunContext"]

DagRun = run_of_fields
