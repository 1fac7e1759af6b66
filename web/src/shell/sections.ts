import type { IconName } from "../components/Icon";

export interface Section {
  label: string;
  href: string;
  icon: IconName;
  /** Pressed after "g". */
  key: string;
  group: string;
  /** Other screens that belong to it. */
  includes?: string[];
}

const sections: Section[] = [
  { group: "", label: "Run sets", href: "#/run-sets", icon: "runs", key: "r", includes: ["#/runs"] },
  { group: "", label: "Submit", href: "#/submit", icon: "upload", key: "s" },
  { group: "", label: "Inbox", href: "#/inbox", icon: "inbox", key: "i" },
  {
    group: "Author",
    label: "Workflows",
    href: "#/workflows",
    icon: "workflow",
    key: "w",
    includes: ["#/editor"],
  },
  { group: "Author", label: "Assets", href: "#/assets", icon: "assets", key: "a" },
  { group: "Account", label: "Spending", href: "#/spending", icon: "spending", key: "m" },
  { group: "Account", label: "API keys", href: "#/keys", icon: "key", key: "k" },
  { group: "Account", label: "Tools", href: "#/tools", icon: "tool", key: "t" },
  { group: "Account", label: "Webhooks", href: "#/webhooks", icon: "webhook", key: "h" },
  { group: "Admin", label: "Pools", href: "#/pools", icon: "pool", key: "p" },
  { group: "Admin", label: "Accounts", href: "#/accounts", icon: "external", key: "c" },
];

export const sectionsFor = (admin = false) => sections.filter(({ group }) => admin || group !== "Admin");
