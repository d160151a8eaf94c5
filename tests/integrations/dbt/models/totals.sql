{{ config(materialized="table") }}
select day, sum(amount) as total from {{ ref("orders") }} where day = '{{ var("day", "2024-01-01") }}' group by day
