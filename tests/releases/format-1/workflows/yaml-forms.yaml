%YAML 1.2
---
name: !!str yaml-forms
description: >-
  no
  yes
nodes:
  first: &step
    external: { request: [no, 0x1F, 007, +1, .5, .inf, ~, 1e400, 2001-01-01, 'it''s', "\u2028"] }
  ? second
  : { <<: *step, after: [first] }
...
