# Providers choose their code by this number, whatever the dialect of a DAG.
version = "3.3.2"
