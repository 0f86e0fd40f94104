-- One query a line, over the table in dialects/differential.py.

-- Aggregates
SELECT count(*), count(1), count(s), count(NULL), count(DISTINCT s), count(DISTINCT s, k), count_if(i > 0) FROM t
SELECT min(s), max(s), min(m), max(f), min(d), max(ts), sum(i), sum(m), avg(i), avg(m), avg(b) FROM t
SELECT count(*), sum(m), avg(m), max(s), stddev(k) FROM t WHERE id < 0
SELECT sum(DISTINCT k), avg(DISTINCT m), sum(k) FILTER (WHERE i > 0), count(*) FILTER (WHERE s = 'abc') FROM t
SELECT stddev(k), var_pop(m), percentile(k, 0.9), median(m), bool_and(k > 0), any(k > 0) FROM t
SELECT stddev(k), variance(k), stddev_pop(k) FROM t WHERE id = 1
SELECT k, stddev(m), variance(i), stddev_pop(m), var_pop(id), percentile(m, 0.25), median(i) FROM t GROUP BY k
SELECT variance(DISTINCT k), var_pop(k) FILTER (WHERE id < 0), percentile(m, 1) FILTER (WHERE k > 0) FROM t
SELECT round(100.0 * sum(CASE WHEN s IS NULL THEN 1 ELSE 0 END) / count(*), 2), sum(n), max(length(s)) FROM t
SELECT approx_count_distinct(s) FROM t -- declined

-- Groups
SELECT s, count(*) FROM t GROUP BY s
SELECT trim(s) AS name, sum(m) total FROM t GROUP BY name HAVING total > 1
SELECT to_date(ts), k, avg(m) FROM t GROUP BY 1, 2
SELECT count(*) FROM (SELECT n FROM t GROUP BY n HAVING count(*) > 2) repeated
SELECT k, count(*) FROM t GROUP BY ALL
SELECT 'all', count(*) FROM t WHERE id < 0 GROUP BY 1
SELECT count(*) FROM t HAVING count(*) > 1000
SELECT DISTINCT lower(s), k > 0 FROM t
SELECT k, count(*) FROM t GROUP BY ROLLUP (k) -- declined

-- Order
SELECT s FROM t ORDER BY s LIMIT 9
SELECT s, id FROM t ORDER BY 1 DESC, id LIMIT 9
SELECT id FROM t ORDER BY m DESC NULLS FIRST, id LIMIT 9
SELECT k FROM t GROUP BY k ORDER BY sum(m) DESC, k LIMIT 2
SELECT count(*) FROM (SELECT * FROM t ORDER BY id LIMIT 10) WHERE k > 0

-- Joins and subqueries
SELECT count(*) FROM t a JOIN t b ON a.s = b.s
SELECT count(*) FROM t a, t b WHERE a.n = b.i
SELECT a.id FROM t a LEFT JOIN t b ON a.i = b.k AND b.id < 5 WHERE b.id IS NULL
SELECT count(*), count(a.id), count(b.id) FROM t a FULL JOIN t b ON a.i = b.m
SELECT k, count(*) FROM t a RIGHT JOIN (SELECT i AS k FROM t) b USING (k) GROUP BY k
SELECT count(*) FROM t a JOIN t b ON a.d <=> b.d JOIN t c ON c.id = b.k
SELECT k, one.id, n FROM ( t ) one JOIN (SELECT count(*) AS c FROM t) total
SELECT a.id FROM t a LEFT JOIN (SELECT * FROM t WHERE id < 30) b ON coalesce(a.i, '') = coalesce(b.b, '') AND coalesce(a.m, '') = coalesce(b.m, '') WHERE b.b IS NULL AND b.m IS NULL
SELECT a.id, b.id FROM t a JOIN t b ON coalesce(a.k, '') = coalesce(b.m, '') OR coalesce(a.f, '') = coalesce(b.m, '')
SELECT a.id, b.id FROM t a JOIN t b ON coalesce(a.m, '') = coalesce(CAST(b.k AS DECIMAL(5, 2)), '')
SELECT a.id, b.id FROM t a JOIN t b ON coalesce(a.f, '') = coalesce(b.f * b.k, '')
SELECT a.id, b.id FROM t a JOIN t b ON coalesce(float(a.k), '') = coalesce(float(b.k) * float(b.i), '')
SELECT id FROM t WHERE coalesce(i, '') = coalesce(b, '') OR coalesce(f, '') = coalesce(double(k), '')
SELECT id, coalesce(f * 1e300 - f * 1e300, '') = coalesce(double(n), ''), coalesce(f - f, '') = coalesce(double(n), '') FROM t
SELECT a.id FROM t a LEFT ANTI JOIN t b ON a.i = b.k
SELECT id FROM t WHERE i NOT IN (SELECT k FROM t)
SELECT id FROM t WHERE i NOT IN (SELECT k FROM t WHERE id < 0)
SELECT id FROM t WHERE n IN (SELECT k FROM t)
SELECT id FROM t a WHERE NOT EXISTS (SELECT 1 FROM t b WHERE b.k = a.i)
SELECT id FROM t WHERE m > (SELECT avg(m) FROM t) OR t.d = (SELECT max(d) FROM t)
SELECT (SELECT count(*) FROM t WHERE k > 0) / (SELECT count(*) FROM t)
WITH x AS (SELECT k, count(*) c FROM t GROUP BY k), y AS (SELECT max(c) c FROM x) SELECT x.* FROM x CROSS JOIN y WHERE x.c = y.c
SELECT id FROM t a WHERE m = (SELECT max(m) FROM t b WHERE b.k = a.k) -- declined

-- Sets
SELECT s FROM t UNION SELECT i FROM t
SELECT k FROM t UNION ALL SELECT m FROM t
SELECT i FROM t EXCEPT SELECT k FROM t
SELECT i FROM t EXCEPT ALL SELECT k FROM t
SELECT i FROM t MINUS SELECT k FROM t
SELECT i FROM t UNION SELECT id FROM t INTERSECT SELECT k FROM t

-- Windows
SELECT a.id, row_number() OVER (PARTITION BY a.d ORDER BY b.m, a.id) FROM t a JOIN t b ON a.k = b.id ORDER BY a.ts, a.id LIMIT 9
SELECT id FROM (SELECT id, row_number() OVER (PARTITION BY s ORDER BY ts DESC, id) rn FROM t) x WHERE rn > 1
SELECT id, rank() OVER (ORDER BY s), dense_rank() OVER (ORDER BY k DESC), lag(m) OVER (ORDER BY id), lead(k, 2, 0) OVER (ORDER BY id) FROM t
SELECT id, sum(m) OVER (ORDER BY k), avg(k) OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND CURRENT ROW), count(*) OVER () FROM t
SELECT k, count(*) / sum(count(*)) OVER () FROM t GROUP BY k
SELECT count(DISTINCT k, d), count(DISTINCT s, n, i) FROM t
SELECT i FROM t UNION ALL SELECT m FROM t UNION ALL SELECT NULL UNION ALL SELECT s FROM t UNION ALL SELECT k FROM t
SELECT a.id, b.id FROM t a LEFT JOIN t b ON a.m < b.k AND a.id > b.id + 50
SELECT a.id, b.id FROM t a LEFT JOIN t b ON (a.s = b.s OR a.n = b.s) AND a.k <> 1
SELECT id, explode(split(s, ',')) AS part FROM t WHERE k > 0
SELECT count(*) FROM (SELECT explode(split(w, '[-/]')) FROM t)
SELECT part, count(*) FROM t LATERAL VIEW explode(split(w, '-')) parts AS part WHERE part <> '03' GROUP BY part
SELECT k, substr(substr(substr(substr(max(s), k - 9), k - 8), k - 7), count(*) - 12, (SELECT max(k) FROM t)) FROM t GROUP BY k
SELECT id, substr(substr(substr(substr(lag(s) OVER (ORDER BY id), k - 9), k - 8), k - 7), k - 3) FROM t
