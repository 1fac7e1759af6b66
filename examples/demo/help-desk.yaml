name: help-desk
description: Find what a bike-share rider's message is about, then draft a reply from that topic's notes.

input:
  schema:
    type: object
    required: [message]
    properties:
      message: { type: string, minLength: 1 }

assets:
  notes: { key: topic, on_missing: fail }

nodes:
  classify:
    target: { product: otium-small }
    estimate: { tokens_in: 260, tokens_out: 10 }
    body:
      temperature: 0
      messages:
        - role: system
          content: >-
            You sort messages sent to a bike-share company.
            The topics are payment, broken_bike, parking, login and lost_item.
        - { role: user, content: "Why did you take 9 euros from my card?" }
        - { role: assistant, content: '{"topic": "payment"}' }
        - { role: user, content: "The station is full and I cannot return the bike." }
        - { role: assistant, content: '{"topic": "parking"}' }
        - { role: user, content: "I left my gloves in the basket." }
        - { role: assistant, content: '{"topic": "lost_item"}' }
        - { role: user, content: "The app does not accept my password." }
        - { role: assistant, content: '{"topic": "login"}' }
        - { role: user, content: "The wheel is bent and the gears slip." }
        - { role: assistant, content: '{"topic": "broken_bike"}' }
        - { role: user, content: "${input.message}" }
    output:
      validators:
        - type: json_schema
          schema:
            type: object
            required: [topic]
            properties:
              topic: { enum: [payment, broken_bike, parking, login, lost_item] }
      on_invalid: { retry: 1 }

  reply:
    target: { product: otium-small }
    estimate: { tokens_in: 130, tokens_out: 45 }
    body:
      temperature: 0.2
      messages:
        # The notes come before the rider's words, so messages on one topic share a cached prefix.
        - role: system
          content: |
            You work at the help desk of a bike-share company. Tell the rider what to do, in one or two short sentences.
            ${assets.notes[nodes.classify.output.topic]}
        - { role: user, content: "${input.message}" }
    output:
      on_invalid: { retry: 2 }
