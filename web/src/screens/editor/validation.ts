import { useRef } from "preact/hooks";
import { api, ApiError } from "../../api/client";
import { useLoad } from "../../api/hooks";
import type { Validation } from "../../api/types";
import { useSettled } from "../../lib/hooks";

export interface Checked {
  /** The newest verdict, which is on an earlier text unless `fresh`. */
  verdict?: Validation;
  fresh: boolean;
  /** The newest verdict without errors, so that the graph stays while a line is half typed. */
  sound?: Validation;
  error?: Error;
}

async function validate(document: string, signal: AbortSignal): Promise<Validation> {
  try {
    return await api.post<Validation>("/workflows/validate?plan=true", { document }, { signal });
  } catch (error) {
    if (error instanceof ApiError && error.body.diagnostics)
      return { ok: false, diagnostics: error.body.diagnostics };
    throw error;
  }
}

export function useValidation(text: string): Checked {
  const settled = useSettled(text, 250);
  const { data, error } = useLoad(settled, (signal) => validate(settled, signal));
  const kept = useRef<Pick<Checked, "verdict" | "sound">>({}).current;
  if (data) kept.verdict = data;
  if (data?.ok) kept.sound = data;
  return { ...kept, fresh: data !== undefined && settled === text, error };
}
