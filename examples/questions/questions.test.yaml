cases:
  - name: only the drafts that the judge likes become rows
    input: { topic: brakes, customer: a courier }
    nodes:
      draft:
        elements:
          - output: Why do my brakes squeak?
          - output: Brakes are important.
          - attempts: [{ output: Buy brakes. }, { output: "Can you fit new pads today?" }]
          - &dull { output: "What?" }
          - *dull
          - *dull
          - *dull
          - *dull
          - *dull
          - *dull
      judge:
        elements:
          - output: { score: 5 }
          - &low { output: { score: 1 } }
          - output: { score: 4 }
          - *low
          - *low
          - *low
          - *low
          - *low
          - *low
          - *low
    expect:
      status: succeeded
      attempts: { draft: 12, judge: 9 }
      prompts: { draft: { contains: [a courier might ask] } }
      rows:
        - { topic: brakes, text: "Why do my brakes squeak?", score: 5 }
        - { topic: brakes, text: "Can you fit new pads today?", score: 4 }

  - name: a topic with no usable draft fails, and keeps a row
    input: { topic: bells }
    nodes:
      draft: { output: Bells ring. }
    expect:
      status: failed
      skipped: { judge: upstream_failed }
      prompts: { draft: { contains: [a customer might ask] } }
      rows: [{ topic: bells, text: null, score: null }]
