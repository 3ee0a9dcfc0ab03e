name: form
inputs:
  day: {type: date, default: 2026-03-29}
outputs:
  answer: {type: object}
  by: {}
rules:
  - do:
      - human:
          fields:
            day: {type: date, value: "{{ day }}"}
            id: {value: A7, readonly: true}
            urgent: {type: boolean, value: true}
            why: {show_when: form.urgent, require_when: form.urgent}
          into: answer
      - set: {by: "{{ submitted.kind }} {{ submitted.by }} for {{ run.started_by.email }}"}
tests:
  - name: a field left out keeps its prefill, and a value is never a template
    started_by: kim@example.com
    answers: [{values: {why: "{{ day }}"}, by: Lee@Example.com}]
    expect:
      outputs:
        answer: {day: 2026-03-29, id: A7, urgent: true, why: "{{ day }}"}
        by: user lee@example.com for kim@example.com
  - name: false replaces a prefill of true, and a hidden field is null
    answers: [{values: {urgent: false, why: unseen}}]
    expect: {outputs: {answer: {day: 2026-03-29, id: A7, urgent: false, why: null}}}
  - name: refused answers leave the form open, and a used link takes no more
    answers:
      - {values: {}, refused: true}
      - {values: {why: x, id: B8}, refused: true}
      - {values: {why: x, extra: 1}, refused: true}
      - {values: {why: x}, kind: agent, refused: true}
      - {values: {why: x}}
      - {values: {why: x}, refused: true}
    expect: {status: completed}
