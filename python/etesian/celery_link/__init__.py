"""The two processes that use Celery's own client and worker. They carry only work items, which name an attempt."""
