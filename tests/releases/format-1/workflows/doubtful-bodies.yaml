# A careful reader would question each of these steps.
name: doubtful-bodies
nodes:
  many:
    target: { product: otium-small }
    body: { n: 10, stream: true, temperature: -5, max_tokens: 0, messages: [{ role: assistant, content: "" }] }
  cut:
    target: { product: otium-small }
    estimate: { tokens_in: 0, tokens_out: 0 }
    body:
      messages:
        - role: user
          content: Quote order #123 and answer ${input.text}
  stray:
    target: { product: otium-small }
    body: { reuse: any, samples: 3, when: "{{ input.x }}", max_token: 5, temperature: "${input.t}", messages: "${input.chat}" }
  never:
    when: 1 == 2
    target: { product: otium-small }
    body: { response_format: nonsense, messages: [{ role: system, content: $input.text }, { role: system, content: "$${x}" }] }
    output: { on_invalid: { feedback: true, fallback: { product: otium-small } } }
