name: nested
inputs:
  depth: {type: integer, required: true, min: 0}
  step: {type: integer, default: 1}
outputs:
  text: {}
rules:
  - when: depth == 0
    do:
      - human: {fields: {word: {required: true}}, into: answer}
      - {fail: told to, when: answer.word == "fail"}
      - set: {text: "{{ answer.word }}"}
    else:
      - rule: {ruleset: nested, with: {depth: "{{ depth - step }}"}, into: child}
        on_error:
          - {fail: "again: {{ error.message }}", when: depth == 1}
          - set: {text: "{{ error.code }} at {{ depth }}"}
          - stop: {}
      - set: {text: "{{ depth }}({{ child.text }})"}
tests:
  - name: a caller sees what its callee made after the pause
    inputs: {depth: 3}
    answers: [{values: {word: hi}}]
    expect: {outputs: {text: 3(2(1(hi)))}}
  - name: a callee's fail is its caller's error
    inputs: {depth: 3}
    answers: [{values: {word: fail}}]
    expect: {outputs: {text: 3(failed at 2)}}
  - {name: a callee's inputs are checked, inputs: {depth: 2, step: 3}, expect: {outputs: {text: invalid_inputs at 2}}}
  - {name: expiry at any depth ends the run, inputs: {depth: 2}, answers: [expire], expect: {status: expired}}
  - {name: no on_error catches too deep a call, inputs: {depth: 17}, expect: {status: failed, error: limit}}
