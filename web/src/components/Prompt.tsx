import { TextBlock } from "./Text";

interface Chat {
  messages?: { role?: string; content?: unknown }[];
}

/** A chat request message by message, with its other fields below; any other request whole. */
export function Prompt({ request }: { request: unknown }) {
  const { messages, ...settings } = Object(request) as Chat;
  if (!Array.isArray(messages))
    return <TextBlock label={typeof request === "string" ? "Prompt" : "Request"} value={request} />;
  return (
    <div class="stack tight">
      {messages.map((message, index) => (
        <TextBlock key={index} label={`Prompt: ${message.role ?? "message"}`} value={message.content} />
      ))}
      <details>
        <summary>Other fields of the request</summary>
        <TextBlock label="Fields" value={settings} />
      </details>
    </div>
  );
}
