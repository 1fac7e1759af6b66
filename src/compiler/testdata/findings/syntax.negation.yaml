name: negation
nodes:
  ask:
    when: !has(input.text)
    external: {}
