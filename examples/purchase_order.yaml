# Needs --smtp, and users with the role purchasing.
# "fermata check" warns that the caller chooses who answers. That is meant: the requester can change the order, and never approve it.
name: purchase_order
title: Purchase order
description: Asks purchasing about an order, which goes back to its requester for changes until it is approved or rejected.

inputs:
  requester: {type: email, required: true}
  supplier: {type: string, required: true}
  lines: &lines
    type: list
    required: true
    min: 1
    items:
      type: object
      fields:
        item: {type: string, label: Product, required: true}
        qty: {type: integer, label: Quantity, required: true, min: 1}
        price: {type: number, label: Unit price, required: true, min: 0}

outputs:
  approved: {type: boolean}
  total: {type: number}

expose: [supplier, total, approved]

rules:
  - name: review
    do:
      - repeat:
          max: 10
          until: review.decision != "send back"
          do:
            - set: {total: "{{ sum(lines.map(l, l.qty * l.price)) }}"}
            - human:
                title: "Order for {{ fixed(total, 2) }} from {{ supplier }}?"
                description: "Requested by {{ requester }}."
                assignees: ["role:purchasing"]
                exclude: ["{{ requester }}"]
                fields:
                  lines: {<<: *lines, value: "{{ lines }}", readonly: true}
                  comment: {type: text, require_when: 'form.decision in ["send back", "reject"]'}
                  decision: {type: string, options: [approve, send back, reject], widget: buttons, required: true}
                into: review
                notify:
                  - email:
                      to: "{{ assignees }}"
                      subject: "Purchase order for {{ fixed(total, 2) }}"
                      body: "{{ requester }} wants to order from {{ supplier }}. [Review the order]({{ link }})."
                    retry: {attempts: 5, backoff: 1m}
                expires_in: 7d
            - when: review.decision == "send back"
              do:
                - human:
                    title: "Change your order from {{ supplier }}"
                    description: "Purchasing wrote: {{ review.comment }}"
                    assignees: ["{{ requester }}"]
                    allow_self: true
                    fields:
                      lines: {<<: *lines, value: "{{ lines }}"}
                    into: revision
                    notify:
                      - email:
                          to: "{{ assignees }}"
                          subject: "Your order from {{ supplier }} needs changes"
                          body: "[Change the order]({{ link }}). Purchasing wrote: {{ review.comment }}"
                        retry: {attempts: 5, backoff: 1m}
                    expires_in: 7d
                - set: {lines: "{{ revision.lines }}"}
      - set: {approved: "{{ review.decision == 'approve' }}"}

tests:
  - name: sent back once, then approved at the new total
    inputs: &order
      requester: kim@example.com
      supplier: Example Office Supplies
      lines: [{item: Chair, qty: 4, price: 249.9}, {item: Lamp, qty: 2, price: 19.99}]
    answers:
      - &buyer {values: {decision: send back, comment: Two chairs will do}, by: lee@example.com, kind: user, roles: [purchasing]}
      - {values: {lines: [{item: Chair, qty: 2, price: 249.9}]}, by: kim@example.com, kind: user}
      - {<<: *buyer, values: {decision: approve}}
    expect: {status: completed, outputs: {approved: true, total: 499.8}}
  - name: the requester cannot approve, and a rejection needs a comment
    inputs: *order
    answers:
      - {<<: *buyer, values: {decision: approve}, by: kim@example.com, refused: true}
      - {<<: *buyer, values: {decision: reject}, refused: true}
      - {<<: *buyer, values: {decision: reject, comment: No budget}}
    expect: {status: completed, outputs: {approved: false, total: 1039.58}}
