name: loops
inputs:
  rows: {type: list, items: {type: list, items: {type: number}}}
  tries: {type: integer, default: 2}
outputs:
  total: {type: number}
rules:
  - do:
      - set: {total: 0}
      - each:
          in: rows
          as: row
          do:
            - each:
                in: row
                as: cell
                do:
                  - repeat:
                      max: "{{ tries }}"
                      until: answer.ok
                      do: [{human: {fields: {ok: {type: boolean}}, into: answer}}]
                  - set: {total: "{{ total + cell }}", rows: []}
tests:
  - {name: a list left out has no items, expect: {status: completed, outputs: {total: 0}}}
  - name: each item pauses, and the list is fixed at the loop's start
    inputs: {rows: [[0.1, 0.2], [4]]}
    answers: [{values: {ok: true}}, {values: {ok: false}}, {values: {ok: true}}, {values: {ok: true}}]
    expect: {status: completed, outputs: {total: 4.3}}
  - name: needing more than max rounds is an error
    inputs: {rows: [[1]]}
    answers: [{values: {ok: false}}, {values: {ok: false}}]
    expect: {status: failed, error: limit}
  - {name: max is at least 1, inputs: {rows: [[1]], tries: 0}, expect: {error: invalid_value}}
