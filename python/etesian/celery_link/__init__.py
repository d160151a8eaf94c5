"""The two processes that use Celery's own client and worker. All that they carry is an attempt's summons."""
