import { Fragment } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useGet } from "../api/hooks";
import { signOut } from "../api/session";
import type { List } from "../api/types";
import { IconButton } from "../components/Button";
import { Icon } from "../components/Icon";
import { modifierKey } from "../lib/hooks";
import { sectionsFor } from "./sections";
import { useSession } from "./session";
import { switchTheme } from "./theme";

function ParkedCount() {
  const { data } = useGet<List<unknown>>("/parked?limit=9", () => 10_000);
  if (!data?.data.length) return null;
  return (
    <span class="pill">
      {data.data.length}
      {data.has_more && "+"}
    </span>
  );
}

export function Sidebar({ pathname, onSearch }: { pathname: string; onSearch: () => void }) {
  const { account, catalog } = useSession();
  const sections = sectionsFor(account.admin);
  const current = `#/${pathname.split("/")[1] || "run-sets"}`;
  const [open, setOpen] = useState(false);
  useEffect(() => setOpen(false), [pathname]);
  return (
    <aside class="sidebar" data-open={open}>
      <header>
        <a class="brand" href="#/run-sets">
          <img src="portal/icon.svg" alt="" />
          Otium
        </a>
        {catalog.simulated && (
          <span class="badge" data-tone="partial" title="Answers are placeholders, not a model's">
            simulated
          </span>
        )}
        <IconButton icon="menu" label="Menu" aria-expanded={open} onClick={() => setOpen(!open)} />
      </header>
      <button type="button" class="jump" onClick={onSearch}>
        <Icon name="search" />
        <span class="grow">Go to…</span>
        <kbd>{modifierKey} K</kbd>
      </button>
      <nav aria-label="Sections">
        {sections.map(({ group, label, href, icon, includes = [] }, index) => (
          <Fragment key={href}>
            {group && group !== sections[index - 1]?.group && <p>{group}</p>}
            <a href={href} aria-current={[href, ...includes].includes(current) ? "page" : undefined}>
              <Icon name={icon} />
              <span class="grow">{label}</span>
              {href === "#/inbox" && <ParkedCount />}
            </a>
          </Fragment>
        ))}
      </nav>
      <footer>
        <span class="grow clip">{account.name}</span>
        <IconButton icon="theme" label="Switch theme" onClick={switchTheme} />
        <IconButton icon="signOut" label="Sign out" onClick={signOut} />
      </footer>
    </aside>
  );
}
