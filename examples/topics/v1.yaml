name: topics-v1
description: Find what a bike-share rider's message is about.

input:
  schema:
    type: object
    required: [message]
    properties:
      message: { type: string }

nodes:
  topic:
    target: { product: otium-small }
    body:
      temperature: 0
      messages:
        - role: system
          content: >-
            You sort messages sent to a bike-share company.
            Answer with one of: payment, broken_bike, parking, login, lost_item.
        - { role: user, content: "${input.message}" }
    output:
      validators:
        - { type: one_of, values: [payment, broken_bike, parking, login, lost_item] }
