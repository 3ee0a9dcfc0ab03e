name: checks
inputs:
  depth: {type: integer, default: 0}
  amounts: {type: list, items: {type: number}, required: true}
  catch: {type: boolean, default: false}
outputs:
  passed: {type: integer}
rules:
  - name: nested
    when: depth > 0
    do:
      - rule: {ruleset: checks, with: {depth: "{{ depth - 1 }}", amounts: "{{ amounts }}"}}
        on_error: [{set: {passed: -1}}, {stop: {}, when: catch}, {fail: "{{ error.code }}: {{ error.message }}"}]
      - rule: {ruleset: checks, with: {amounts: "{{ amounts }}"}}
      - stop: {}
  - name: each
    do:
      - set: {passed: 0}
      - each:
          in: amounts
          as: amount
          do:
            - check: {assert: amount != 1, severity: info}
            - check: {assert: amount != 2, severity: warning}
            - check: {assert: amount != 3, severity: warning, acknowledge: true}
            - check: {assert: amount < 100, message: "{{ amount }} is much", accept: {by: a@example.com}}
            - check: {assert: amount < 200, accept: {by: b@example.com}}
            - check: {assert: amount >= 0, message: Negative}
            - gate: {notify: [{email: {to: ops@example.com, subject: Look, body: "{{ link }}"}}]}
            - set: {passed: "{{ passed + 1 }}"}
tests:
  - name: info and a plain warning do not block, and a repeat is one finding
    inputs: {amounts: [1, 2, 2]}
    expect: {decision: allow, findings: [{severity: info, status: open}, {severity: warning, status: open}], effects: []}
  - name: a deny leaves the loop
    inputs: {amounts: [0, -1, 0]}
    expect: {status: completed, decision: deny, outputs: {passed: 1}}
  - name: a warning is acknowledged by an agent
    inputs: {amounts: [3]}
    answers: [{values: {decision: accept}, kind: agent}]
    expect: {decision: allow, findings: [{status: acknowledged}], effects: [{action: email, subject: Look}]}
  - name: a refused warning denies
    inputs: {amounts: [3]}
    answers: [{values: {decision: refuse}}]
    expect: {decision: deny}
  - name: an unanswered gate expires
    inputs: {amounts: [100]}
    answers: [expire]
    expect: {status: expired}
  - name: only a named person accepts, with a reason
    inputs: {amounts: [100]}
    answers:
      - {values: &yes {decision: accept, reason: Fine}, refused: true}
      - {values: *yes, kind: operator, refused: true}
      - {values: *yes, by: b@example.com, refused: true}
      - {values: *yes, by: a@example.com, kind: agent, refused: true}
      - {values: {decision: accept}, by: a@example.com, refused: true}
      - {values: *yes, by: A@Example.com}
    expect: {decision: allow}
  - name: each item and each circle of people gets a form
    inputs: {amounts: [100, 200]}
    answers: [&a {values: *yes, by: a@example.com}, *a, {values: *yes, by: b@example.com}]
    expect: {decision: allow, outputs: {passed: 2}, findings: [{message: 100 is much}, {message: 200 is much}, each]}
  - name: a gate two deep asks once, however often it is called
    inputs: {depth: 2, amounts: [100]}
    answers: [*a]
    expect: {decision: allow, findings: [{status: accepted}]}
  - name: a nested deny is an error
    inputs: {depth: 1, amounts: [-1]}
    expect: {status: failed, error: "denied: checks denied: Negative"}
  - name: which a caller can catch, leaving its findings behind
    inputs: {depth: 1, amounts: [-1], catch: true}
    expect: {decision: allow, findings: [], outputs: {passed: -1}}
