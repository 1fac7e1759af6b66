// A shop's made-up mail as a spreadsheet, and the workflow that routes it.

export const routing = `name: route-mail
input:
  schema:
    type: object
    required: [message]
    properties:
      message: { type: string }
nodes:
  route:
    target: { product: otium-medium }
    body:
      messages:
        - { role: system, content: "Route this message, as JSON." }
        - { role: user, content: "\${input.message}" }
    output:
      validators:
        - type: json_schema
          schema:
            type: object
            required: [team, urgency]
            properties:
              team: { enum: [delivery, billing, returns, account, product] }
              urgency: { enum: [low, normal, high] }
`;

/** The model's answers. Where a message has a fourth entry, that team handled it, and the model is wrong. */
export const mail = [
  ["The parcel is marked as delivered, but nothing has arrived.", "delivery", "high"],
  ["I was charged twice for the same order this morning.", "billing", "high"],
  ["The boots are a size too small. Can I exchange them?", "returns", "normal"],
  ["Does the two-person tent come with its own groundsheet?", "product", "low"],
  ["The link to reset my password has expired three times.", "account", "normal"],
  ["Could you send it to my office instead? It has not shipped yet.", "delivery", "normal"],
  ["I sent the jacket back two weeks ago and have no refund.", "billing", "normal", "returns"],
  ["Please add our VAT number to last month's invoice.", "billing", "low"],
  ["Tracking has not moved since Monday, and we leave on Friday.", "delivery", "high"],
  ["The zip broke on the first day. I would like my money back.", "returns", "normal"],
  ["Do you deliver to the islands, and how long does it take?", "delivery", "low"],
  ["Is the stove safe to use with any brand of gas canister?", "product", "low"],
  ["Only one of the two boxes in my order came today.", "delivery", "normal"],
].map(([message = "", team = "", urgency = "", handledBy = team]) => ({ message, team, urgency, handledBy }));

/** As CSV. The messages take turns, so rows thirteen apart are equal but for their ticket and channel. */
export function inbox(rows: number): string {
  const line = (index: number) => {
    const { message = "", handledBy = "" } = mail[index % mail.length] ?? {};
    return `T-${4101 + index},${["Email", "Chat", "Email", "Form", "Email"][index % 5] ?? ""},"${message}",${handledBy}\n`;
  };
  return `Ticket,Channel,Message,Handled by\n${Array.from({ length: rows }, (_, index) => line(index)).join("")}`;
}
