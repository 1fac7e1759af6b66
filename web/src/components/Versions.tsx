import type { Loadable } from "../api/hooks";
import { CodeView } from "../editor/Code";
import { go, here, useParam } from "../lib/location";
import { Choice } from "./Form";
import { Card } from "./Page";
import { Empty, Loaded, Notice } from "./States";
import type { Column } from "./Table";
import { Tabs } from "./Tabs";
import { Badge, Time } from "./Values";

interface Version {
  version: number;
  status: string;
  published_at: string;
  comment?: string;
}

/** How a table of versions looks beside the one that is shown. */
export const versionTable = (shown?: number, inUse?: number) => ({
  columns: [
    { title: "Version", cell: ({ version, comment }) => <span title={comment}>{version}</span> },
    {
      title: "Status",
      cell: ({ version, status }) => <Badge status={version === inUse ? "in use" : status} />,
    },
    { title: "Published", end: true, cell: ({ published_at }) => <Time at={published_at} /> },
  ] satisfies Column<Version>[],
  current: ({ version }: Version) => version === shown,
  href: ({ version }: Version) => here({ version, against: null }),
});

interface Named {
  latest_version: number;
  version_in_use: number | null;
}

/** How a list of workflows or bundles says which version each is on. `withdrawn` is the status for none. */
export const inUseColumns = (withdrawn: string): Column<Named>[] => [
  {
    title: "Status",
    cell: ({ version_in_use }) => <Badge status={version_in_use ? "published" : withdrawn} />,
  },
  { title: "Version in use", end: true, cell: ({ version_in_use }) => version_in_use ?? "none" },
  { title: "Newest", end: true, cell: ({ latest_version }) => latest_version },
];

/** What new batches get once a version is withdrawn. `versions` are newest first. */
export function afterWithdrawing(withdrawn: number, versions: Version[]): string {
  const next = versions.find(({ version, status }) => status === "published" && version !== withdrawn);
  if (!next) return "No other version is published, so new batches that need it will be refused.";
  return `New batches ${next.version > withdrawn ? "go on with" : "fall back to"} version ${next.version}.`;
}

interface OvertakenProps {
  /** The version that the edit began from, and the one that it would replace. */
  base: number;
  inUse: number;
  isAccepted: boolean;
  onChange: (isAccepted: boolean) => void;
}

/** Asks before an edit undoes a version that it was not made from. */
export const Overtaken = ({ base, inUse, isAccepted, onChange }: OvertakenProps) => (
  <Notice tone="bad">
    <p>
      <b>
        You began from version {base}, but version {inUse} is in use.
      </b>{" "}
      Publishing may undo its changes: see the comparison below.
    </p>
    <Choice
      label={`Replace version ${inUse} anyway`}
      checked={isAccepted}
      onChange={() => onChange(!isAccepted)}
    />
  </Notice>
);

/** The version to compare with, when the link asks for a comparison. */
export const useAgainst = () => Number(useParam("against")) || undefined;

interface Props {
  version: number;
  text: string;
  /** Null when that version was purged. */
  before: Loadable<string | null>;
}

/** One version of a workflow or bundle, or what changed since another. */
export function VersionText({ version, text, before }: Props) {
  const against = useAgainst();
  const other = against ?? version - 1;
  const views = [
    { value: "", label: "Content" },
    { value: String(other), label: `Changes since ${other}` },
  ];
  const tabs = other > 0 && (
    <Tabs
      label="View"
      options={views}
      value={String(against ?? "")}
      onChange={(value) => go(here({ against: value }))}
    />
  );
  return (
    <Card title={`Version ${version}`} actions={tabs}>
      {against ? (
        <Loaded from={before}>
          {(old) =>
            old === null ? (
              <Empty icon="assets" title={`Version ${against} was purged`}>
                <p>Its content is gone, so there is nothing to compare with.</p>
              </Empty>
            ) : (
              <CodeView label="Changes" text={text} before={old} />
            )
          }
        </Loaded>
      ) : (
        <CodeView label="Content" text={text} />
      )}
    </Card>
  );
}
