import { upload } from "../../api/client";

/** A file that the server has, and that is yet to be submitted. */
export interface Upload {
  fileId: string;
  name: string;
  size: number;
  /** Batch lines name their own workflow or model. Any other file is a table of a workflow's inputs. */
  isTable: boolean;
  endpoint: string;
}

/** The fields of a batch that say how its table is read. An absent one is left to the server. */
export type ReadOptions = Partial<Record<"id_column" | "sheet" | "decimal" | "dates", string>>;

/** What is needed to come back to a table after a look at its sample. */
export interface Trial {
  upload: Upload;
  workflow: string;
  options: ReadOptions;
  batchId: string;
}

function isBatchLine(text: string): boolean {
  try {
    const line = JSON.parse(text) as { otium?: unknown; body?: unknown; url?: unknown };
    return typeof line.otium === "object" || (typeof line.body === "object" && typeof line.url === "string");
  } catch {
    // The server can then say what is wrong with it as a batch line.
    return /^\s*\{.*"(otium|url)"\s*:/s.test(text);
  }
}

export async function uploadFile(file: File, signal: AbortSignal, report: (sent: number) => void) {
  const start = (await file.slice(0, 16 << 20).text()).trimStart();
  const isTable = !isBatchLine(start.split("\n", 1)[0] ?? "");
  // A batch names its endpoint, which OpenAI lines carry as their `url`. A workflow takes any.
  const named = /"url"\s*:\s*"(\/v1\/(?:chat\/completions|completions|embeddings|responses))"/.exec(start);
  const endpoint = (isTable ? undefined : named?.[1]) ?? "/v1/chat/completions";
  const fileId = await upload(file, signal, report);
  return { fileId, name: file.name, size: file.size, isTable, endpoint } satisfies Upload;
}
