create table t (g varchar(3), n int, d decimal(5,2), f float, b boolean);
insert into t values ('a', 1, 1.00, 1, true), ('a', 2, 1.01, 2, false), ('a', 2, 1.01, 6, null), ('b', 7, null, null, true)

select count(*), count(d), count(distinct n), approximate count(distinct g), sum(n), sum(distinct n), sum(d), min(g), max(f) from t
----
4|3|3|2|12|10|3.02|a|6

select avg(n), avg(-n) , avg(d), avg(f), avg(distinct n) from t where g = 'a'
----
1|-1|1.00|3|1

select sum(n), avg(n), avg(d), count(n), listagg(g) from t where n > 99
----
NULL|NULL|NULL|0|NULL

select var_samp(f), round(stddev_pop(f), 2), bool_and(b), bool_or(b), bit_and(n), bit_or(n), any_value(1) from t
----
7|2.16|false|true|0|7|1

select median(n), count(distinct g) from t
---- error
with other distinct aggregate function not supported

select n from t x qualify row_number() over (partition by n order by random()) = 1 order by n
----
1
2
7

select g, count(*), ntile(1) over (order by count(*) * random()) from t group by g having count(*) > 1
----
a|3|1

-- local
select count(t.*) from t
---- error
not supported by the local warehouse

select max(b) from t
---- error
function max(boolean) does not exist

select listagg(n, ', ') within group (order by n desc), listagg(distinct n) within group (order by n desc) from t
----
7, 2, 2, 1|721

select median(n), percentile_cont(0.25) within group (order by n), percentile_cont(0.25) within group (order by n desc) from t
----
2.0|1.75|3.25

select percentile_disc(0.5) within group (order by n) from t
---- error
use approximate percentile_disc

select approximate percentile_disc(0.5) within group (order by n) from t
----
2

select median(n), median(f) from t
---- error
must be the same

select median(n) from (select 1 as n)
---- error
user created tables

select listagg(repeat(g, 30000)) from t
---- error
LISTAGG limit

select n, row_number() over (order by n, f), rank() over (order by n), dense_rank() over (order by n), ntile(2) over (order by n, f), cume_dist() over (order by n) from t order by 2
----
1|1|1|1|1|0.25
2|2|2|2|1|0.75
2|3|2|2|2|0.75
7|4|4|3|2|1

select lag(n) over (order by f), lead(n, 2) over (order by f), lag(b) ignore nulls over (order by f), avg(n) over (order by f rows 1 preceding), count(*) over (partition by g) from t order by f
----
NULL|2|NULL|1|3
1|7|true|1|3
2|NULL|false|2|3
2|NULL|false|4|1

select distinct first_value(f ignore nulls) over (order by f desc rows between unbounded preceding and unbounded following), nth_value(n, 2) over (order by n rows between unbounded preceding and unbounded following) from t
----
6|2

select distinct g, listagg(n, '') within group (order by f) over (partition by g), median(n) over (partition by g), percentile_disc(1) within group (order by n) over () from t order by g
----
a|122|2.0|7
b|7|7.0|7

select g, sum(sum(n)) over (), round(ratio_to_report(sum(n)) over (), 2) from t group by g order by g
----
a|12|0.42
b|12|0.58

select g, n, row_number() over (partition by g order by f desc) as r from t x qualify r = 1 order by g
----
a|2|1
b|7|1

select first_value(n) over (order by n) from t
---- error
require a frame clause

select lag(n, 1, 0) over (order by n) from t
---- error
does not exist

select count(distinct n) over () from t
---- error
not supported

select n from t where row_number() over () = 1
---- error
not allowed in WHERE

-- local
select '<' || v || '>', count(*)
from (select 'a  '::varchar as v union all select 'a ' union all select 'b' union all select 'b ' union all select null) padded
group by v order by 1
----
<a >|2
<b>|2
NULL|1
