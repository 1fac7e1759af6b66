// The browser's storage, which may be full.

/** Null removes the entry. False when there is no room, in which case the old value stays. */
export function keep(storage: Storage, name: string, value: string | null): boolean {
  try {
    if (value === null) storage.removeItem(name);
    else storage.setItem(name, value);
    return true;
  } catch {
    return false;
  }
}

/** Undefined when the entry is absent or is not JSON. */
export function readJson(storage: Storage, name: string): unknown {
  try {
    return JSON.parse(storage.getItem(name) ?? "");
  } catch {
    return undefined;
  }
}

/** `crypto.randomUUID` does not exist on a plain HTTP address. */
export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );
