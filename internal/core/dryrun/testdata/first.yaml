name: first
match: first
inputs:
  n: {type: number, required: true}
outputs:
  size: {required: true}
  looked: {type: boolean}
rules:
  - {when: n > 100, do: [{set: {size: large}}], else: [{set: {looked: true}}]}
  - {when: n > 10, do: [{set: {size: medium}}]}
  - {when: n > 0, do: [{set: {size: small}}]}
tests:
  - {name: the first rule that fires ends it, inputs: {n: 101}, expect: {outputs: {size: large, looked: null}}}
  - {name: an else does not end it, inputs: {n: 11}, expect: {outputs: {size: medium, looked: true}}}
  - {name: a required output must be set, inputs: {n: 0}, expect: {error: invalid_outputs}}
