openapi: 3.0.3
info: {title: Shop, version: "1"}
paths: {}
components:
  schemas:
    Order:
      type: object
      description: An order from the shop.
      required: [id, lines]
      additionalProperties: false
      properties:
        id: {type: string, pattern: '^ORD-\d{4}$'}
        email: {type: string, format: email}
        phone: {type: string, nullable: true, maxLength: 20}
        shipping: {type: string, enum: [standard, express], default: standard}
        site: {type: string, format: hostname}
        lines:
          type: array
          minItems: 1
          uniqueItems: true
          items: {$ref: "#/components/schemas/Line"}
      anyOf: [{required: [email]}, {required: [phone]}]
    Line:
      type: object
      required: [price]
      properties:
        price: {type: number, minimum: 0, exclusiveMinimum: true, multipleOf: 0.01}
        qty: {type: integer, minimum: 1, maximum: 99}
