import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";

/** For a listener that outlives a render and must see the newest value. */
export function useLatest<T>(value: T): { readonly current: T } {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}

/** The value once it has stopped changing. */
export function useSettled<T>(value: T, milliseconds: number): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value, milliseconds]);
  return settled;
}

/** Sees each key before the focused element does. */
export function useKeys(handle: (event: KeyboardEvent) => void): void {
  const latest = useLatest(handle);
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => latest.current(event);
    addEventListener("keydown", listener, true);
    return () => removeEventListener("keydown", listener, true);
  }, [latest]);
}

/** Ctrl or ⌘ with a key. */
export function useShortcut(key: string, act: () => void): void {
  useKeys((event) => {
    if (event.key !== key || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    event.stopPropagation();
    act();
  });
}

/** For as long as the component is mounted, the browser asks before it closes or reloads the page. */
export function useLeaveWarning(): void {
  useLayoutEffect(() => {
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, []);
}

export const modifierKey = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl";
