// Prompts, answers and any other user data, always as text.

import { useState } from "preact/hooks";
import { count } from "../lib/format";
import { asText } from "../lib/json";
import { Button, CopyButton } from "./Button";

const previewCharacters = 20_000;

export function TextBlock({ value, label }: { value: unknown; label: string }) {
  const [whole, setWhole] = useState(false);
  const text = asText(value ?? null);
  const cut = !whole && text.length > previewCharacters;
  return (
    <figure class="text-block" aria-label={label}>
      <figcaption>
        {label}
        <CopyButton text={text} />
      </figcaption>
      <pre>{cut ? text.slice(0, previewCharacters) : text}</pre>
      {cut && (
        <Button look="quiet" onClick={() => setWhole(true)}>
          Show all {count(text.length)} characters
        </Button>
      )}
    </figure>
  );
}

/** An object member by member, so that a person can read its texts without JSON's escapes. */
export function Members({ value, label }: { value: unknown; label: string }) {
  const text = asText(value ?? null);
  const isObject = typeof value === "object" && text.startsWith("{\n");
  if (!isObject || text.length > previewCharacters) return <TextBlock label={label} value={value} />;
  return (
    <figure class="text-block" aria-label={label}>
      <figcaption>
        {label}
        <CopyButton text={text} />
      </figcaption>
      <dl class="members">
        {Object.entries(value as object).map(([name, member]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd class={typeof member === "string" ? undefined : "mono"}>{asText(member)}</dd>
          </div>
        ))}
      </dl>
    </figure>
  );
}
