CREATE TABLE dag_run (id INTEGER PRIMARY KEY, dag_id TEXT);
INSERT INTO dag_run VALUES (1, 'billing'), (2, 'ok_manual');
