import { toast } from "../components/Toast";
import { keep, randomId } from "../lib/storage";
import { api, ApiError } from "./client";

/**
 * A POST that must not act twice. Its idempotency key is kept until the server has given a verdict, so the
 * same request after a lost reply is a repeat, even from a dialog opened anew or after a reload.
 */
export async function postOnce<T>(route: string, body: unknown): Promise<T> {
  const name = `otium.unanswered ${route} ${JSON.stringify(body)}`;
  const earlier = unanswered.get(name) ?? sessionStorage.getItem(name);
  const key = earlier ?? randomId();
  remember(name, key);
  try {
    const reply = await api.post<T>(route, body, { headers: { "Idempotency-Key": key } });
    remember(name, null);
    if (earlier) toast("This repeated a request that got no reply. It was carried out once in all.");
    return reply;
  } catch (error) {
    if (error instanceof ApiError && error.status >= 400 && error.status < 500) remember(name, null);
    throw error;
  }
}

/** The same keys, in case the storage is full. */
const unanswered = new Map<string, string | null>();

function remember(name: string, key: string | null): void {
  unanswered.set(name, key);
  keep(sessionStorage, name, key);
}
