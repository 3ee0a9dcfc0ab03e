name: restock
description: Orders more of an item.
inputs:
  item: {type: string, required: true}
outputs:
  order: {type: string}
rules:
  - name: order
    do:
      - place_order: {item: "{{ item }}", count: 40, into: order}
tests:
  - name: orders what was asked for
    inputs: {item: pens}
    effects: [done]
    expect:
      outputs: {order: done}
      effects: [{action: place_order, item: pens, count: 40}]
