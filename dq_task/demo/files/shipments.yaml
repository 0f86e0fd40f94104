datasource: shop
table: shipments
filter: dt = '$[yyyy-MM-dd-1]'
checks:
  - {rule: unique, column: tracking_no}
  - {rule: not_null, column: carrier}
  - {rule: matches, column: postcode, pattern: '^\d{6}$', on_failure: alert}
  - {rule: fluctuation, of: avg, column: weight, fail_when: deviation > 25%, on_failure: alert}
