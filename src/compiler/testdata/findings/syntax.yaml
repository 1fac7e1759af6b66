name: bindings-and-conditions
nodes:
  open: { external: { request: "Dear ${input.name, hello" } }
  empty: { external: { request: "${} and ${input.}" } }
  filter: { external: { request: "${input.name | upper}" } }
  wrapped: { when: "${input.vip}", external: {} }
  assigned: { when: input.stars = 5, external: {} }
  worded: { when: input.a and input.b, external: {} }
  chained: { when: 1 < input.stars < 5, external: {} }
  called: { when: len(input.text) > 3, external: {} }
  unclosed: { when: input.lang == 'en, external: {} }
  short: { when: input.stars >, external: {} }
