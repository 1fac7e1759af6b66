import { useEffect, useRef, useState } from "preact/hooks";
import { useLatest } from "../lib/hooks";
import { Store, useStore } from "../lib/store";
import { api, isPassing, isUnanswered } from "./client";

/** Neither is set while it loads. Both are when a refresh failed and the data is old. */
export interface Loadable<T> {
  data?: T;
  error?: Error;
}

/** Milliseconds until the next refresh, or false for none. */
export type Refresh<T> = (data: T) => number | false;

const retryMilliseconds = 3000;
const changes = new Store(0);

// Whoever comes back to this tab may have changed something in another.
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) changes.value += 1;
});

/** For whatever another user or the server itself may change. */
export const regularly = () => 5000;

/** Runs `load` whenever `identity` changes, and drops the answers to earlier identities. */
export function useLoad<T>(
  identity: string | null,
  load: (signal: AbortSignal) => Promise<T>,
  { refresh, generation }: { refresh?: Refresh<T>; generation?: unknown } = {},
): Loadable<T> {
  const [state, setState] = useState<Loadable<T> & { identity?: string }>({});
  const latest = useLatest({ load, refresh });

  useEffect(() => {
    if (identity === null) return;
    const abort = new AbortController();
    let timer = 0;
    const again = (delay: number) => {
      timer = window.setTimeout(() => (document.hidden ? again(delay) : fetchNow()), delay);
    };
    const fetchNow = () => {
      latest.current.load(abort.signal).then(
        (data) => {
          if (abort.signal.aborted) return;
          setState({ identity, data });
          const delay = latest.current.refresh?.(data);
          if (delay) again(delay);
        },
        (thrown: unknown) => {
          if (abort.signal.aborted) return;
          const error = thrown as Error;
          setState((old) => ({ identity, error, data: old.identity === identity ? old.data : undefined }));
          if (isPassing(error)) again(retryMilliseconds);
        },
      );
    };
    fetchNow();
    return () => {
      abort.abort();
      clearTimeout(timer);
    };
  }, [identity, generation, latest]);

  return state.identity === identity ? state : {};
}

/** A GET that is made again after every action, on coming back to the tab, and when `depends` changes. */
export function useGet<T>(
  route: string | null,
  refresh?: Refresh<T>,
  depends: string | number = "",
): Loadable<T> {
  const generation = `${useStore(changes)} ${depends}`;
  return useLoad(route, (signal) => api.get<T>(route ?? "", { signal }), { refresh, generation });
}

export interface Action {
  pending: boolean;
  error?: Error;
  run: (work: () => Promise<unknown>) => void;
}

const noReply = "No reply came, so this may or may not have been done. It is safe to send it again.";

/** Something that the user asked for. Whatever is on screen is read again after it, even if it failed. */
export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, "run">>({ pending: false });
  // Two events can come before the next render, so the state alone would let both through.
  const isRunning = useRef(false);
  const run = async (work: () => Promise<unknown>) => {
    isRunning.current = true;
    setState({ pending: true });
    try {
      await work();
      setState({ pending: false });
    } catch (error) {
      setState({ pending: false, error: isUnanswered(error) ? new Error(noReply) : (error as Error) });
    }
    isRunning.current = false;
    changes.value += 1;
  };
  return { ...state, run: (work) => void (isRunning.current || run(work)) };
}
