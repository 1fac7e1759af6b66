// A help desk's workflow, assets and items.

export const triage = `name: ticket-triage
description: Sort a support ticket, draft a reply, and have refunds approved.

input:
  schema:
    type: object
    required: [text]
    properties:
      text: { type: string }

assets:
  playbook: { key: topic }

nodes:
  topic:
    target: { product: otium-small }
    estimate: { tokens_in: 200, tokens_out: 5 }
    body:
      messages:
        - { role: system, content: "Name the ticket's topic in one word." }
        - { role: user, content: "\${input.text}" }
    output:
      validators:
        - { type: one_of, values: [login, billing, refund] }
      on_invalid: { retry: 1, feedback: true }

  urgency:
    target: { product: otium-small }
    estimate: { tokens_in: 200, tokens_out: 5 }
    body:
      messages:
        - { role: system, content: "Rate the ticket's urgency: low or high." }
        - { role: user, content: "\${input.text}" }

  draft:
    target: { product: otium-medium }
    estimate: { tokens_in: 600, tokens_out: 90 }
    body:
      messages:
        - role: system
          content: "Write a reply. \${assets.playbook[nodes.topic.output]}"
        - role: user
          content: "Urgency: \${nodes.urgency.output}\\n\\n\${input.text}"

  approve:
    when: nodes.topic.output == "refund"
    external:
      request: { ticket: "\${input.text}", reply: "\${nodes.draft.output}" }
      timeout: 8h
    output:
      validators:
        - type: json_schema
          schema:
            type: object
            required: [approved, amount]
            properties:
              approved: { type: boolean }
              amount: { type: number, maximum: 500, description: In dollars }
              note: { type: string }
`;

export const digest = `name: ticket-digest
description: Sort the day's tickets, and sum them up.
nodes:
  topic:
    target: { product: otium-small }
    body:
      messages:
        - { role: system, content: "Name the ticket's topic in one word." }
        - { role: user, content: "\${input.text}" }
  digest:
    scope: set
    for_each: { in: set.nodes.topic.outputs, max: 100, chunk: 2 }
    target: { product: otium-medium }
    body:
      messages:
        - { role: system, content: "Write a summary." }
        - { role: user, content: "\${each.value}" }
`;

export const assets = {
  playbook: {
    login: "Send the link that resets a password.\nNever ask for the password itself.",
    billing: "Explain the charge, and attach the invoice.",
    refund: "Refunds are possible for 30 days.",
  },
};

export const markup = `<script>document.title = "ran"</script><img src="x" onerror="document.title = 'ran'">`;

export const tickets = {
  login: "I changed phones and cannot log in any more. The code never arrives.",
  billing: "Why is March's invoice higher than February's? We added no seats.",
  refund: "We paid for a year by mistake and would like a refund.",
  /** The model repeats it, so every answer is rejected. */
  garbled: markup,
  /** The model server refuses it until the test lets it pass. */
  long: "Here is our whole log from when we could not log in: 09:14:02 GET /session 401 …",
};

export const batchLines = (texts: string[], workflow = "ticket-triage") =>
  texts
    .map(
      (text, index) =>
        `${JSON.stringify({ custom_id: `ticket-${1001 + index}`, otium: { workflow, input: { text } } })}\n`,
    )
    .join("");

/** A workflow whose one step asks a person, and takes what the validator accepts, or else any text. */
export const question = (validator?: object) =>
  JSON.stringify({
    name: "question",
    nodes: {
      ask: {
        external: { request: "${input.text}", timeout: "8h" },
        output: validator && { validators: [validator] },
      },
    },
  });
