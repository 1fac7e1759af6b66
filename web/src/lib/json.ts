// JSON that keeps its numbers' digits: an amount of money or a model's 20-digit id does not fit a double.

declare global {
  interface JSON {
    rawJSON(text: string): unknown;
  }
}

/** A number that a double would spell differently. It still computes as one. */
export class Digits {
  constructor(private readonly text: string) {}
  toString = () => this.text;
  valueOf = () => Number(this.text);
  toJSON = () => JSON.rawJSON(this.text);
}

export function parseJson(text: string): unknown {
  return JSON.parse(text, (_key, value: unknown, context?: { source: string }) =>
    typeof value === "number" && context && context.source !== String(value)
      ? new Digits(context.source)
      : value,
  );
}

/** A string as it is, anything else as indented JSON. */
export const asText = (value: unknown) =>
  typeof value === "string" ? value : JSON.stringify(value, null, 2);
