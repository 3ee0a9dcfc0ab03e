name: outside
timeout: 1s
outputs:
  at: {type: datetime}
  result: {}
rules:
  - do:
      - wait: {for: "{{ vars.DELAY }}"}
      - wait: {until: 2020-01-01}
      - http: {url: "https://example.com", into: reply}
        retry: {attempts: 3}
        on_error:
          - set: {result: "{{ error.code }} {{ error.status }} {{ error.body }}"}
          - stop: {}
      - receive:
          send: [{http: {url: "https://example.com", json: {to: "{{ link }}"}}}]
          into: callback
          expires_in: 2d
          on_expire: [{set: {at: "{{ now }}"}}, {stop: {}}]
      - set: {result: "{{ reply.body }} {{ callback.n }}", at: "{{ now }}"}
tests:
  - name: waiting moves the clock and costs no budget
    now: 2026-02-27T00:00:00+14:00
    vars: {DELAY: 3d}
    effects: [{status: 200, body: got}, {status: 202}]
    answers: [{values: {n: 9007199254740993}}]
    expect: {outputs: {result: got 9007199254740993, at: "2026-03-01T10:00:00Z"}}
  - name: an error status reaches on_error
    vars: {DELAY: 0s}
    effects: [{status: 503, body: busy}]
    expect: {outputs: {result: http_status 503 busy}}
  - {name: a failed send fails the receive, vars: {DELAY: 1s}, effects: [{status: 200}, {error: down}], expect: {status: failed, error: down}}
  - name: a receive can lapse
    vars: {DELAY: 1d}
    effects: [{status: 200}, {status: 202}]
    answers: [expire]
    expect: {outputs: {at: "2026-01-04T12:00:00Z"}}
  - {name: a duration is checked, vars: {DELAY: soon}, expect: {error: invalid_value}}
