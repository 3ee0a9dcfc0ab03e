name: flow
inputs:
  mode: {required: true}
outputs:
  path: {type: list, items: {type: string}}
rules:
  - name: begin
    when: mode == "else"
    do: [{set: {path: [do]}}]
    else: [{set: {path: [else]}}]
  - name: jumps
    do:
      - each:
          in: "['a', 'b']"
          as: item
          do:
            - set: {path: "{{ path + [item] }}"}
            - {break: {}, when: mode == "break"}
            - {stop: {}, when: mode == "stop"}
            - do: [{fail: "failed at {{ item }}"}]
              when: mode == "fail"
              on_error: [{stop: {}}]
  - name: broken_condition
    when: mode == "condition" && 1 / 0 > 0
    do: [{stop: {}}]
  - name: catches
    when: mode.startsWith("catch")
    do:
      - do:
          - do: [{set: {x: "{{ 1 / 0 }}"}}]
            on_error:
              - set: {path: "{{ path + [error.code] }}"}
              - {set: {x: "{{ 1 / 0 }}"}, when: mode == "catch twice"}
              - continue: {}
        on_error:
          - human: {}
          - set: {path: "{{ path + [error.message] }}"}
          - continue: {}
      - fail: fell through
  - name: last
    do:
      - set: {word: last, path: "{{ path + [word] }}"}
      - {set: {path: [[1]]}, when: mode == "bad output"}
tests:
  - {name: else runs when the rule does not fire, inputs: {mode: none}, expect: {outputs: {path: [else, a, b, last]}}}
  - {name: do runs when it does, inputs: {mode: else}, expect: {outputs: {path: [do, a, b, last]}}}
  - {name: break leaves the loop, inputs: {mode: break}, expect: {outputs: {path: [else, a, last]}}}
  - {name: stop ends well, inputs: {mode: stop}, expect: {status: completed, outputs: {path: [else, a]}}}
  - {name: fail passes its own rule set's on_error, inputs: {mode: fail}, expect: {status: failed, error: failed at a}}
  - {name: a failing condition is not false, inputs: {mode: condition}, expect: {status: failed, error: expression}}
  - {name: the nearest on_error catches, inputs: {mode: catch}, expect: {outputs: {path: [else, a, b, expression, last]}}}
  - name: a failing on_error goes outwards, and error outlives a pause
    inputs: {mode: catch twice}
    answers: [{values: {}}]
    expect: {outputs: {path: [else, a, b, expression, cannot divide by zero, last]}}
  - {name: outputs are checked, inputs: {mode: bad output}, expect: {status: failed, error: invalid_outputs}}
