// What a new workflow begins as. `product` is one that this server has.

export const starterDocument = (product: string) => `name: feedback-reply
description: Judge the mood of a comment, and answer the unhappy ones.

input:
  schema:
    type: object
    required: [text]
    properties:
      text: { type: string }

nodes:
  mood:
    target: { product: ${product} }
    body:
      messages:
        - role: system
          content: Is the writer happy or unhappy? Answer with that word.
        - role: user
          content: \${input.text}
    output:
      validators:
        - { type: one_of, values: [happy, unhappy] }
      on_invalid: { retry: 2, feedback: true }

  reply:
    when: nodes.mood.output == "unhappy"
    target: { product: ${product} }
    body:
      messages:
        - role: system
          content: Apologise in two sentences, and offer to help.
        - role: user
          content: \${input.text}
`;

export const starterTests = `cases:
  - name: a happy writer gets no reply
    input: { text: Works like a charm. }
    nodes:
      mood: { output: happy }
    expect:
      status: succeeded
      skipped: { reply: guard_false }
`;

/** A first case for a published workflow, with a place for each step's answer. */
export const blankTests = (steps: string[]) => `cases:
  - name: every step is answered
    input: {}
    nodes:
${steps.map((key) => `      ${key}: { output: "" }\n`).join("")}    expect:
      status: succeeded
`;
