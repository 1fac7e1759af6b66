name: circles
nodes:
  draft: { external: { request: "${nodes.review.output}" } }
  polish: { after: [draft], external: {} }
  review: { when: nodes.polish.status == "succeeded", external: {} }
  alone: { external: { request: "${nodes.alone.output}" } }
