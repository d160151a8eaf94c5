select * from {{ tabel }} where day = '{{ day }}'
