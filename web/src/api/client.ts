import { parseJson } from "../lib/json";
import { apiKey, forgetKey, presentKey } from "./session";
import type { ErrorBody } from "./types";

export class ApiError extends Error {
  /** `status` is 0 when there was no answer. */
  constructor(
    readonly status: number,
    readonly body: ErrorBody,
  ) {
    super(body.error.message);
  }
}

/** The server may or may not have carried the request out. A proxy says so with a 502 or a 504. */
export const isUnanswered = (error: unknown) =>
  error instanceof ApiError && [0, 502, 504].includes(error.status);

/** The same request may well succeed a little later. */
export const isPassing = (error: unknown) =>
  error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);

/** The request's precondition did not hold. */
export const isOutdated = (error: unknown) =>
  error instanceof ApiError && error.body.error.code === "changed_meanwhile";

interface Options {
  body?: unknown;
  key?: string;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

const unreachable = () => new ApiError(0, { error: { message: "The server cannot be reached." } });

function refusal(status: number, text: string): ApiError {
  try {
    return new ApiError(status, parseJson(text) as ErrorBody);
  } catch {
    return new ApiError(status, { error: { message: `The server answered with status ${status}.` } });
  }
}

/** The connection can also break in the middle of a reply. */
const textOf = (response: Response) =>
  response.text().catch(() => {
    throw unreachable();
  });

/** Addresses are relative, so the portal also works under a proxy's path prefix. */
async function send(method: string, route: string, options: Options = {}): Promise<Response> {
  const { body, key = presentKey(), headers, signal } = options;
  const response = await fetch(`v1${route}`, {
    method,
    signal,
    cache: "no-store",
    headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json", ...headers },
    body: JSON.stringify(body),
  }).catch(() => {
    throw unreachable();
  });
  if (response.status === 401 && key === apiKey.value) forgetKey();
  if (!response.ok) throw refusal(response.status, await textOf(response));
  return response;
}

async function call<T>(method: string, route: string, options?: Options): Promise<T> {
  return parseJson(await textOf(await send(method, route, options))) as T;
}

export const api = {
  get: <T>(route: string, options?: Options) => call<T>("GET", route, options),
  post: <T>(route: string, body: unknown = {}, options?: Options) =>
    call<T>("POST", route, { ...options, body }),
  patch: <T>(route: string, body: unknown) => call<T>("PATCH", route, { body }),
  delete: <T>(route: string) => call<T>("DELETE", route),
};

/** Gives the new file's id. Only XMLHttpRequest tells how far an upload has come. */
export function upload(file: File, signal: AbortSignal, report: (sent: number) => void): Promise<string> {
  const form = new FormData();
  form.append("purpose", "batch");
  form.append("file", file);
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", "v1/files");
    request.setRequestHeader("Authorization", `Bearer ${presentKey()}`);
    request.upload.onprogress = (event) => report(Math.min(event.loaded, file.size));
    request.onloadend = () => {
      if (request.status === 200) resolve((parseJson(request.responseText) as { id: string }).id);
      else reject(request.status ? refusal(request.status, request.responseText) : unreachable());
    };
    signal.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}

declare global {
  interface Window {
    showSaveFilePicker?: (options: { suggestedName: string }) => Promise<FileSystemFileHandle>;
  }
}

/** The key goes in a header, never in a URL. Browsers that can write a file as it arrives do so. */
export async function download(route: string, name: string): Promise<void> {
  if (!window.showSaveFilePicker) {
    save(await (await send("GET", route)).blob(), name);
    return;
  }
  try {
    const file = await window.showSaveFilePicker({ suggestedName: name });
    await (await send("GET", route)).body?.pipeTo(await file.createWritable());
  } catch (error) {
    const declined = error instanceof DOMException && error.name === "AbortError";
    if (!declined) throw error;
  }
}

function save(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
