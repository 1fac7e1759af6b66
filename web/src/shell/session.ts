import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Account, Catalog } from "../api/types";

interface Session {
  account: Account;
  catalog: Catalog;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("Nobody is signed in.");
  return session;
}
