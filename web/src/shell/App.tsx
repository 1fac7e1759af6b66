import { useState } from "preact/hooks";
import { useGet } from "../api/hooks";
import { apiKey } from "../api/session";
import type { Account, Catalog } from "../api/types";
import { SecretDialog } from "../components/Secret";
import { Loaded } from "../components/States";
import { Toast } from "../components/Toast";
import { useShortcut } from "../lib/hooks";
import { useAddress } from "../lib/location";
import { useStore } from "../lib/store";
import { SignInScreen } from "../screens/SignIn";
import { useNavigationKeys } from "./keys";
import { Palette } from "./Palette";
import { Screen } from "./Screen";
import { SessionContext } from "./session";
import { Sidebar } from "./Sidebar";

function Frame() {
  const { pathname } = useAddress();
  const [searching, setSearching] = useState(false);
  useShortcut("k", () => setSearching(true));
  useNavigationKeys();
  return (
    <div class="frame">
      <Sidebar pathname={pathname} onSearch={() => setSearching(true)} />
      <main>
        <Screen key={pathname} pathname={pathname} />
      </main>
      {searching && <Palette onClose={() => setSearching(false)} />}
      <SecretDialog />
      <Toast />
    </div>
  );
}

function SignedIn() {
  const account = useGet<Account>("/account");
  const catalog = useGet<Catalog>("/catalog");
  const data = account.data && catalog.data && { account: account.data, catalog: catalog.data };
  return (
    <Loaded from={{ data, error: account.error ?? catalog.error }}>
      {(session) => (
        <SessionContext.Provider value={session}>
          <Frame />
        </SessionContext.Provider>
      )}
    </Loaded>
  );
}

export function App() {
  return useStore(apiKey) ? <SignedIn /> : <SignInScreen />;
}
