name: order
assets: { tone: {}, policy: { key: topic }, terms: { key: country } }
nodes:
  behind_input:
    target: { product: otium-small }
    body:
      messages:
        - { role: user, content: "${input.review}" }
        - { role: system, content: "${assets.tone}" }
  behind_section:
    target: { product: otium-small }
    body:
      messages:
        - role: system
          content: [{ text: Be brief., when: input.is_mobile }, { text: "${assets.tone}" }]
  behind_keyed_asset:
    target: { product: otium-small }
    body: { messages: [{ role: user, content: "${assets.policy[input.topic]} ${assets.terms[input.country]}" }] }
  clean:
    target: { product: otium-small }
    body:
      messages:
        - { role: system, content: "${assets.tone}" }
        - { role: system, when: input.topic != "other", content: Be exact. }
        - { role: user, content: "On ${input.topic}: ${assets.policy[input.topic]} ${input.review}" }
