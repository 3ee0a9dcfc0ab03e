name: restock
inputs:
  item: {type: string, required: true}
outputs:
  order: {type: string}
rules:
  - name: ask_then_order
    do:
      - human:
          title: "How many {{ item }}?"
          assignees: ["role:buyer"]
          fields:
            count: {type: integer, required: true, min: 1}
          into: answer
          expires_in: 3d
          notify:
            - email: {to: "{{ assignees }}", subject: "We are out of {{ item }}", body: "{{ link }}"}
      - place_order: {item: "{{ item }}", count: "{{ answer.count }}", into: order}
        retry: {attempts: 3, backoff: 10s}
tests:
  - name: orders what the buyer asks for
    inputs: {item: pens}
    answers: [{values: {count: 40}, by: kim@example.com, roles: [buyer]}]
    effects: [A-1]
    expect: {outputs: {order: A-1}}
