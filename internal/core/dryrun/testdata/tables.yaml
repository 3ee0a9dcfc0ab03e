name: tables
inputs:
  hit: {required: true}
  n: {type: number}
outputs:
  number: {type: number}
  list: {type: list, items: {type: number}}
rules:
  - do:
      - {when: hit == "first", table: {hit: first, into: number, rows: &rows [{if: {n: "> 10"}, then: 0.1}, {if: {n: "[5..20)"}, then: "{{ n }}"}]}}
      - {when: hit == "collect", table: {hit: collect, into: list, rows: *rows}}
      - {when: hit == "sum", table: {hit: sum, into: number, rows: *rows}}
      - {when: hit == "min", table: {hit: min, into: number, rows: *rows}}
      - {when: hit == "max", table: {hit: max, into: number, rows: *rows}}
      - {when: hit == "count", table: {hit: count, into: number, rows: *rows}}
      - {when: hit == "unique", table: {hit: unique, into: number, rows: [{if: {n: [1, 2]}, then: 1}, {if: {n: 3}, then: 2}]}}
      - {when: hit == "dates", table: {into: number, rows: [{if: {n: null, now: "< 2026-01-01"}, then: 1}, {if: {now: "[2026-01-01..2026-01-02)"}, then: 2}]}}
tests:
  - {name: first, inputs: {hit: first, n: 12}, expect: {outputs: {number: 0.1}}}
  - {name: a range's closed end, inputs: {hit: first, n: 5}, expect: {outputs: {number: 5}}}
  - {name: no hit, inputs: {hit: first, n: 4}, expect: {outputs: {number: null}}}
  - {name: null has no order, inputs: {hit: first}, expect: {error: "row 1 of the table: n: null cannot be compared"}}
  - {name: collect, inputs: {hit: collect, n: 12}, expect: {outputs: {list: [0.1, 12]}}}
  - {name: a range's open end, inputs: {hit: collect, n: 20}, expect: {outputs: {list: [0.1]}}}
  - {name: sum, inputs: {hit: sum, n: 12.2}, expect: {outputs: {number: 12.3}}}
  - {name: the sum of nothing, inputs: {hit: sum, n: 0}, expect: {outputs: {number: 0}}}
  - {name: min, inputs: {hit: min, n: 12}, expect: {outputs: {number: 0.1}}}
  - {name: max, inputs: {hit: max, n: 12}, expect: {outputs: {number: 12}}}
  - {name: the max of nothing, inputs: {hit: max, n: 0}, expect: {outputs: {number: null}}}
  - {name: count, inputs: {hit: count, n: 12}, expect: {outputs: {number: 2}}}
  - {name: unique, inputs: {hit: unique, n: 2.0}, expect: {outputs: {number: 1}}}
  - {name: a time in a range of dates, inputs: {hit: dates}, expect: {outputs: {number: 2}}}
