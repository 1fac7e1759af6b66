name: habits
steps:
  first:
    target: { model: otium-small }
    if: input.vip
    body: { messages: [{ user: Hello }] }
    output: { on_invalid: { retries: 2 } }
  second: { depends_on: [first], external: {} }
