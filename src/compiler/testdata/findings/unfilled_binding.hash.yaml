name: cut
nodes:
  ask:
    target: { product: otium-small }
    body:
      messages:
        - role: system  # a comment that is meant as one
          content: Answer briefly. # and another
        - role: user
          content: Quote order #123 and answer ${input.text}
