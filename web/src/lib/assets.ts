// A bundle as YAML in which every scalar is a text, so that `1.10` and `no` stay as they were typed.

import {
  type Document,
  dump,
  FAILSAFE_SCHEMA as schema,
  load,
  type Node,
  visit,
  YAMLException,
} from "js-yaml";
import type { Assets } from "../api/types";

const getScalarValue = (node: Node) => (node.kind === "scalar" ? node.value : "");

function sortMappingKeys(documents: Document[]): void {
  visit(documents, (node) => {
    if (node.kind === "mapping")
      node.items.sort((a, b) => (getScalarValue(a.key) < getScalarValue(b.key) ? -1 : 1));
  });
}

/** Sorted, with a line for each line of text, so that a comparison shows only what changed. */
export const assetsAsYaml = (assets: Assets | null) =>
  assets ? dump(assets, { schema, transform: sortMappingKeys, noRefs: true, lineWidth: -1 }) : "";

/** The server judges the shape. */
export function readAssets(text: string): unknown {
  try {
    return load(text, { schema });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    throw new Error(`This is not YAML or JSON: ${error.toString(true).replace(/^YAMLException: /, "")}.`, {
      cause: error,
    });
  }
}
