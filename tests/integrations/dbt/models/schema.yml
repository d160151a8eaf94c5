version: 2
models:
  - name: totals
    columns:
      - name: day
        data_tests: [unique]
      - name: total
        data_tests:
          - accepted_values: {values: [18], quote: false}
