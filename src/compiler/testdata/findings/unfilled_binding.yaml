name: other-languages
nodes:
  ask:
    external:
      request:
        - "Review: {{ input.review }}"
        - "{nodes.sort.output.topic}"
        - From $input.name
        - Order #${input.order}
        - 'These are meant: $${input.review}, {"input": 1}, {input}, $5.50' # ${input.review}
