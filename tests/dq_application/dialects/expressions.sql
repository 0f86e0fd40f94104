-- One expression a line, over the table in differential.py.

-- Text
length(s)
octet_length(s)
length(i)
length(m)
length(d)
length(ts)
length(trim(s))
lower(s)
upper(s)
trim(s)
ltrim(s)
rtrim(s)
trim(BOTH 'ac' FROM s)
trim(LEADING '0' FROM n)
ltrim('0', n)
rtrim('c ', s)
trim('a', s)
btrim(s)
btrim(s, 'a')
substr(s, 0, 2)
substr(s, 2)
substr(s, -2)
substr(s, -5, 3)
substr(s, k, k)
substr(s, i)
substr(s, 2, 0)
substr(s, 1, -1)
substring(s FROM 2 FOR 2)
substr(ts, 1, 10)
substr(i, 1, 4)
left(s, 2)
left(s, k)
right(s, 2)
right(s, k)
concat(s, n)
concat(s, '-', i, m, d)
s || 'x'
concat_ws('-', s, n, i)
replace(s, 'a', 'X')
replace(s, ' ')
replace(s, '', 'x')
instr(s, 'b')
instr(s, '')
locate('b', s)
position('b' IN s)
lpad(s, 5, '0')
rpad(s, 5, 'xy')
lpad(i, 4, '0')
lpad(s, k)
lpad(s, 5, '')
md5(s)
sha1(s)
sha2(s, 256)
reverse(s)
ascii(s)
substring_index(s, '.', 1)
substring_index(s, ',', -2)
substring_index(s, 'b', 0)
split_part(s, ',', 2)
split(s, ',')[0]
split(s, '\\.')[1]
size(split(s, ','))
regexp_extract(s, '([a-z]+)@(.+)', 2)
regexp_extract(s, '\\d+', 0)
regexp_replace(s, '\\s+', '')
regexp_replace(s, '(\\d{3})\\d{4}', '$1****')
regexp_replace(n, '0*', '-')
regexp_replace(s, '[^0-9]', '')
substring_index(s, 'aa', 1)
split_part(s, ',', -1)
split(s, '\\s+')[1]
split(s, '')[0] -- declined
initcap(s) -- declined
get_json_object(s, '$.a')
get_json_object(n, '$')
get_json_object(concat('{"a": [', n, ', null]}'), '$.a')
get_json_object(concat('{"a": null, "a": {\'b c\': "', s, '"}} x'), "$.a['b c']")
get_json_object(concat('[0, {"a": "', s, '"}]'), '$[1]')
get_json_object(concat('[', s, ']'), '$[0]')
get_json_object(s, '$[*]') -- declined
bround(m, 1)
bround(m)
bround(m, 3)
bround(f)
bround(f, 2)
bround(i)
cast(n AS long)
cast(i AS short)
cast(i AS byte)
array_position(split(s, ','), '')
array_position(split(w, '[-/]'), '03')
array_position(split('a,abc', ','), s)
array_contains(split(s, ' '), 'abc')
array_contains(split('1|0', '\\|'), n)

-- NULL and choices
coalesce(s, 'none')
coalesce(i, 0)
coalesce(i, m)
coalesce(m, f)
coalesce(i, '')
coalesce(m, 0)
nvl(d, '1970-01-01')
coalesce(d, ts)
ifnull(f, '')
nullif(s, 'abc')
nullif(i, 0)
nullif(trim(s), '')
nvl2(s, 1, 0)
if(i > 0, 'p', i)
if(s = '', NULL, s)
CASE WHEN m > 1 THEN m WHEN i > 1 THEN 0.125 END
CASE s WHEN 'abc' THEN 1 WHEN '' THEN 2 ELSE 0 END
greatest(i, k)
least(m, k, 1.5)
greatest(s, 'a')
least(d, ts)
isnan(n)

-- Casts
CAST(n AS INT)
CAST(n AS BIGINT)
CAST(n AS TINYINT)
CAST(n AS DOUBLE)
CAST(n AS FLOAT)
CAST(n AS DECIMAL(10,2))
CAST(n AS DECIMAL)
CAST(n AS BOOLEAN)
try_cast(n AS INT)
try_cast('1.5' AS INT)
try_cast(f AS INT) -- declined
try_cast(n AS DOUBLE)
CAST(w AS DATE)
CAST(w AS TIMESTAMP)
CAST(i AS STRING)
CAST(m AS STRING)
CAST(f AS STRING)
CAST(d AS STRING)
CAST(ts AS STRING)
CAST(i AS VARCHAR(20))
CAST(i > 0 AS STRING)
CAST(i > 0 AS INT)
CAST(m AS INT)
CAST(m AS BIGINT)
CAST(b AS INT)
CAST(i AS SMALLINT)
CAST(f AS INT)
CAST(f AS BIGINT)
CAST(f AS DECIMAL(10,2))
CAST(m AS DECIMAL(5,1))
CAST(b AS DECIMAL(10,0))
CAST(b AS DOUBLE)
CAST(m AS DOUBLE)
CAST(i AS BOOLEAN)
CAST(ts AS DATE)
CAST(d AS TIMESTAMP)
CAST(ts AS BIGINT)
CAST(i AS TIMESTAMP)

-- Numbers
k + 1
k * 10L
i + k
i * 1000
b - 1
-k
abs(k)
abs(i)
-i
abs(m)
abs(n)
i / k
i % k
i DIV k
pmod(i, 3)
pmod(i, k)
b * b
abs(b)
CAST(f AS SMALLINT)
b % 10
b / 1000
n + 1
n * 1.5
m + i
m - 0.005
m * m
m * 100
m * k
m / k
m / 3
k / m
m / m
m % 2
m * 1.0 / b
i * 100.0 / k
b * 1.5
m * f
f + 0.1
f / k
f % 2
f * f
round(m)
round(m, 1)
round(m / 3, 4)
round(f, 2)
round(f)
round(i / k, 2)
round(n, 1)
round(i, 1)
floor(m)
ceil(m)
floor(f)
ceil(f)
floor(n)
floor(i / 10)
sign(m)
sqrt(f)
ln(f)
log10(i)
exp(k)
pow(k, 2)
pow(f, k)
pow(f, 0.5)

-- Times
year(d)
quarter(d)
month(w)
day(ts)
dayofweek(d)
weekday(d)
weekofyear(d)
dayofyear(d)
hour(ts)
hour(w)
minute(ts)
second(ts)
extract(YEAR FROM ts)
last_day(d)
to_date(w)
to_date(ts)
to_date(i, 'yyyyMMdd')
date(ts)
to_timestamp(w)
unix_timestamp(w)
unix_timestamp(ts)
unix_timestamp(d)
unix_timestamp(w, 'yyyyMMdd')
from_unixtime(i)
from_unixtime(i, 'yyyy-MM-dd')
from_unixtime(m)
date_add(d, 1)
date_sub(d, int(k))
date_add(ts, -1)
date_sub(w, 7)
d + 1
datediff(d, '2024-03-01')
datediff(ts, w)
add_months(d, 1)
add_months(d, k)
d + INTERVAL 1 DAY
d - INTERVAL 1 MONTH
d + INTERVAL 2 HOURS
ts - INTERVAL 30 MINUTES
ts + INTERVAL '1' YEAR
ts - INTERVAL '7 days'
ts + INTERVAL 36 HOURS
date_trunc('day', ts)
date_trunc('WEEK', ts)
date_trunc('hour', w)
trunc(d, 'MM')
trunc(d, 'quarter')
date_format(w, 'yyyyMMdd')
unix_seconds(ts)
round(i, -1) -- declined
greatest(f, CAST(n AS DOUBLE))
CAST(n AS DOUBLE) / k
CAST(m AS FLOAT) * k
CAST(m AS DECIMAL(38,10)) * m
CAST(m AS DECIMAL(38,18)) + b
CAST(b AS DECIMAL(38,0)) * b
CAST(b AS DECIMAL(38,0)) / 7
b * m
m * 1000000 / 0.0003
-m
1 / 3
2147483647 + 1
5 % 0
concat(1.50, 1e3, true)
'a' 'b'
from_unixtime(b / 1000000000)
months_between(d, ts) -- declined
-- Only an integer that is written out counts for no more than its digits
m / (6 * 10)
m / 60L
m / 3Y
m / CAST(60 AS BIGINT)
m / -(3)
-- Overflows
b DIV -1
float(f)
from_unixtime(b % 2000000000000)
string(date_add(w, 1))
-- Replacements
regexp_replace(s, '(a)', '$10')
regexp_replace(s, '(a)()()()()()()()()(b)', '$10$01')
- CAST(NULL AS DECIMAL(10, 2))
1 / mod(m, 1 + 1)
-- Beside a number beyond BIGINT, even NULL is less or greater
b < 9223372036854775808
-9223372036854775809 >= i
b <= 9223372036854775807.0
b > 9223372036854775807.5
b = 99999999999999999999
b BETWEEN -99999999999999999999 AND 99999999999999999999
b < CAST('99999999999999999999' AS DECIMAL(20, 0))
m < 99999999999999999999
-- Nested so deeply that DuckDB's SQL names the arguments
7 / (f / (7 / (k / (7 / (k / (7 / (k / (7 / (k / (7 / (k / (7 / (k / (7 / (k / (7 / k))))))))))))))))
string(int(string(int(string(int(string(int(string(int(n))))))))))
substr(substr(substr(substr(s, k - 9), k - 8), k - 7), k - 3, k)
