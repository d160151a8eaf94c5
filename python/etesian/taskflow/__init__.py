"""`@dag`, `@task` and the other decorators, which are built on the standard operators."""
