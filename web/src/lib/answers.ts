// An answer to a parked step as the fields of a form and as JSON, and the way from each to the other.

import type { Schema } from "../api/types";
import { asText, parseJson } from "./json";

export interface AnswerField {
  name: string;
  label: string;
  hint?: string;
  kind: "choice" | "number" | "text" | "json";
  options: unknown[];
  /** What the field stands for when it is left empty. */
  empty: "refused" | "text" | "null" | "absent";
}

export interface AnswerShape {
  /** The fields are the members of an object. Otherwise the only field is the whole answer. */
  isObject: boolean;
  fields: AnswerField[];
}

/** What is in each field, by name. A choice is held as its JSON. */
export type Typed = Partial<Record<string, string>>;

const listedIn = (schema: Schema) =>
  schema.enum ?? ("const" in schema ? [schema.const] : schema.type === "boolean" ? [true, false] : undefined);

/** One schema for each type or alternative. */
function alternativesOf(schema: Schema): Schema[] {
  const branches = schema.anyOf ?? schema.oneOf;
  if (branches && !schema.type) return branches.flatMap((branch) => alternativesOf(Object(branch) as Schema));
  if (Array.isArray(schema.type) && !schema.enum) return schema.type.map((type) => ({ ...schema, type }));
  return [schema];
}

function kindOf(alternatives: Schema[]): AnswerField["kind"] {
  const all = (test: (schema: Schema) => unknown) => alternatives.length > 0 && alternatives.every(test);
  if (all(listedIn)) return "choice";
  if (all(({ type }) => type === "number" || type === "integer")) return "number";
  return all(({ type }) => type === "string") ? "text" : "json";
}

function fieldOf(name: string, schema: Schema, place: "whole" | "required" | "optional"): AnswerField {
  const every = alternativesOf(schema);
  const alternatives = every.filter(({ type }) => type !== "null");
  const listed = alternatives.flatMap((alternative) => listedIn(alternative) ?? []);
  const kind = kindOf(alternatives);
  let empty: AnswerField["empty"] = kind === "text" && place === "required" ? "text" : "refused";
  if (alternatives.length < every.length || listed.includes(null)) empty = "null";
  if (place === "optional") empty = "absent";
  const options = listed.filter((option) => option !== null);
  return { name, label: schema.title ?? name, hint: schema.description, kind, options, empty };
}

export function shapeOf(schema: Schema): AnswerShape {
  const members = Object.entries(schema.properties ?? {}).map(([name, member]) =>
    fieldOf(name, Object(member) as Schema, schema.required?.includes(name) ? "required" : "optional"),
  );
  const isObject = members.length > 0;
  return { isObject, fields: isObject ? members : [fieldOf("Answer", schema, "whole")] };
}

/** A member may be called "constructor". */
export const typedIn = (typed: Typed, name: string) => (Object.hasOwn(typed, name) && typed[name]) || "";

export function parseTyped(name: string, text: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw new Error(`\`${name}\` is not valid JSON. ${(error as Error).message}`, { cause: error });
  }
}

function valueOf({ name, kind, empty }: AnswerField, text: string): unknown {
  if (text === "") return { refused: undefined, absent: undefined, null: null, text }[empty];
  if (kind === "text") return text;
  if (kind === "number" && !/^\s*-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?\s*$/.test(text))
    throw new Error(`\`${name}\` must be a plain number, such as 1200 or 0.5.`);
  return parseTyped(name, text);
}

function assemble({ isObject, fields }: AnswerShape, read: (field: AnswerField) => unknown): unknown {
  const members = fields.map((field) => [field.name, read(field)] as const);
  return isObject ? Object.fromEntries(members) : members[0]?.[1];
}

/** Throws, in words for the user, when a field cannot be read. */
export const readAnswer = (shape: AnswerShape, typed: Typed) =>
  assemble(shape, (field) => valueOf(field, typedIn(typed, field.name)));

/** A field that cannot be read goes in as a string, so that nothing typed is lost. */
export function formAsJson(shape: AnswerShape, typed: Typed): string {
  const answer = assemble(shape, (field) => {
    const text = typedIn(typed, field.name);
    try {
      return valueOf(field, text);
    } catch {
      return text;
    }
  });
  return answer === undefined ? "" : JSON.stringify(answer, null, 2);
}

function textOf({ kind, options }: AnswerField, value: unknown): string {
  if (value === undefined || value === null) return "";
  const json = JSON.stringify(value);
  if (kind === "choice") return options.some((option) => JSON.stringify(option) === json) ? json : "";
  return kind === "json" ? JSON.stringify(value, null, 2) : asText(value);
}

/** Undefined when the text is not JSON. What the form has no field for is left out. */
export function jsonAsForm({ isObject, fields }: AnswerShape, json: string): Typed | undefined {
  try {
    const answer = parseJson(json);
    const members = new Map(Object.entries(Object(answer) as object));
    return Object.fromEntries(
      fields.map((field) => [field.name, textOf(field, isObject ? members.get(field.name) : answer)]),
    );
  } catch {
    return undefined;
  }
}
