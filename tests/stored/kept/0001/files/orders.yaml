
datasource: lake
table: orders.csv
filter: dt = '$[yyyyMMdd]'
checks:
  - {name: 行数, rule: row_count, expected: last_7_days_avg, fail_when: deviation > 50%}
  - {name: sum, rule: sum, column: amount, expected: last_7_days_avg, fail_when: deviation > 50%}
  - {name: by city, rule: row_count, group_by: city, expected: last_7_days_avg, fail_when: deviation > 90%}
  - {name: cities, rule: drift, column: city}
  - {name: columns, rule: schema}
  - {name: waived, rule: not_null, column: note}
