datasource: shop
table: visits
filter: dt = '$[yyyy-MM-dd-1]'
on_failure: alert
checks:
  - {name: daily visits, rule: row_count, expected: usual}
  - {rule: freshness, column: seen_at, max_age: 6h}
  - {rule: not_empty, column: page}
  - {rule: between, column: seconds, min: 0, max: 3600}
