datasource: shop
table: payments
filter: dt = '$[yyyy-MM-dd-1]'
checks:
  - {rule: unique, column: id}
  - {rule: between, column: amount, min: 0}
  - {rule: one_of, column: method, values: [alipay, wechat, card, cash]}
  - {rule: freshness, column: paid_at, max_age: 26h}
  - {name: daily takings, rule: sum, column: amount, expected: usual, on_failure: alert}
