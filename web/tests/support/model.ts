import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { mail } from "./inbox";
import { markup, tickets } from "./tickets";

interface Chat {
  messages: { content: string }[];
}

function answer(instruction: string, ticket: string): string {
  const known = mail.find(({ message }) => ticket.startsWith(message));
  if (known && instruction.startsWith("Route"))
    return JSON.stringify({ team: known.team, urgency: known.urgency });
  if (instruction.startsWith("Rate")) return ticket.includes("cannot") ? "high" : "low";
  if (instruction.startsWith("Write"))
    return "Thank you for writing. We have looked into it, and will put it right today.";
  if (ticket === markup) return ticket;
  return ticket.includes("refund") ? "refund" : ticket.includes("invoice") ? "billing" : "login";
}

/** A model server on loopback that knows the help desk's prompts. It accepts webhooks and tool calls too, except that it answers 503 under /failing and 410 under /gone. */
export class Model {
  refusesLongTickets = true;

  private readonly server = createServer((request, response) => {
    void text(request).then((body) => {
      const usual = request.url?.startsWith("/failing") ? 503 : request.url?.startsWith("/gone") ? 410 : 200;
      const [status, reply] = request.url?.endsWith("/chat/completions")
        ? this.complete(JSON.parse(body) as Chat)
        : [usual, { data: [] }];
      response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(reply));
    });
  });

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  async start(): Promise<void> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  private complete({ messages }: Chat): [number, unknown] {
    const [instruction = "", ticket = ""] = messages.map(({ content }) => content);
    const drafting = instruction.startsWith("Write");
    if (drafting && this.refusesLongTickets && ticket.includes(tickets.long)) {
      return [
        400,
        {
          error: {
            code: "context_length_exceeded",
            message: "This model's maximum context length is 4096 tokens.",
          },
        },
      ];
    }
    const content = answer(instruction, ticket);
    const cached_tokens = drafting ? 448 : 96;
    const usage = {
      prompt_tokens: cached_tokens + ticket.length,
      completion_tokens: Math.ceil(content.length / 4),
      prompt_tokens_details: { cached_tokens },
    };
    return [
      200,
      { choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }], usage },
    ];
  }
}
