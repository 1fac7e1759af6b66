name: topics-v3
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
        - { role: user, content: "Why did you take 9 euros from my card?" }
        - { role: assistant, content: payment }
        - { role: user, content: "The station is full and I cannot return the bike." }
        - { role: assistant, content: parking }
        - { role: user, content: "I left my gloves in the basket." }
        - { role: assistant, content: lost_item }
        - { role: user, content: "The app does not accept my password." }
        - { role: assistant, content: login }
        - { role: user, content: "The wheel is bent and the gears slip." }
        - { role: assistant, content: broken_bike }
        - { role: user, content: "${input.message}" }
    output:
      validators:
        - { type: one_of, values: [payment, broken_bike, parking, login, lost_item] }
      constrain: true
