nodes:
  bodiless: { target: { product: otium-small } }
  aimless: { body: { messages: [{ content: Hello }] } }
  silent: { target: { product: otium-small }, body: { temperature: 0 } }
  unbounded:
    for_each: { in: input.lines }
    tool: { name: look_up }
    output: { validators: [{ max: 3 }, { type: regex }] }
