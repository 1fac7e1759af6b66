import { useState } from "preact/hooks";
import { api } from "../api/client";
import { regularly, useGet, useLoad } from "../api/hooks";
import type { BundleContent, BundleVersion } from "../api/types";
import { ActionButton } from "../components/Button";
import { Ask, FormDialog, Opener } from "../components/Dialog";
import { Field } from "../components/Form";
import { Card, Page } from "../components/Page";
import { PublishBundle } from "../components/PublishBundle";
import { Empty, Loaded, Problem } from "../components/States";
import { Table } from "../components/Table";
import { afterWithdrawing, useAgainst, versionTable, VersionText } from "../components/Versions";
import { assetsAsYaml } from "../lib/assets";
import { bytes, plural } from "../lib/format";
import { path, useParam } from "../lib/location";

interface PurgeProps {
  name: string;
  route: string;
  consequence: string;
  onClose: () => void;
}

function PurgeDialog({ name, route, consequence, onClose }: PurgeProps) {
  const [typed, setTyped] = useState("");
  return (
    <FormDialog
      title={`Purge ${name}?`}
      verb="Purge for good"
      danger
      disabled={typed.trim() !== name}
      act={() => api.post(`${route}/purge`)}
      onClose={onClose}
    >
      <p>
        Its content is destroyed and cannot be recovered. Run sets that used it can no longer be continued.{" "}
        {consequence}
      </p>
      <Field label={`Type ${name} to confirm`} onInput={(event) => setTyped(event.currentTarget.value)} />
    </FormDialog>
  );
}

function VersionActions({
  shown: { bundle, version, status },
  versions,
}: {
  shown: BundleVersion;
  versions: BundleVersion[];
}) {
  const consequence = afterWithdrawing(version, versions);
  const route = path`/assets/${bundle}/${version}`;
  const name = `${bundle}@${version}`;
  return (
    <>
      {status === "published" && (
        <Ask
          label="Deprecate"
          title={`Deprecate ${name}?`}
          verb="Deprecate this version"
          act={() => api.delete(route)}
        >
          <p>{consequence} The content stays, and you can restore it.</p>
        </Ask>
      )}
      {status === "deprecated" && (
        <ActionButton act={() => api.post(`${route}/restore`)}>Restore</ActionButton>
      )}
      {status !== "purged" && (
        <Opener label="Purge">
          {(close) => <PurgeDialog name={name} route={route} consequence={consequence} onClose={close} />}
        </Opener>
      )}
    </>
  );
}

interface NewVersionProps {
  route: string;
  versions: BundleVersion[];
  shown?: BundleContent;
  onClose: () => void;
}

/** It starts from the version on screen, unless that was withdrawn: a roll-back must not come back. */
function NewVersion({ route, versions, shown, onClose }: NewVersionProps) {
  const newest = versions[0]?.version ?? 0;
  // `newest` changes only together with the content, so the precondition never covers what is not yet shown.
  const { data, error } = useLoad(
    route,
    async () => ({ newest, latest: await api.get<BundleContent>(`${route}/latest`) }),
    {
      generation: versions.map(({ status }) => status).join(),
    },
  );
  if (!data) return error ? <Problem error={error} /> : null;
  const ifPublished = (content?: BundleContent) =>
    content?.version.status === "published" ? content : undefined;
  const inUse = ifPublished(data.latest);
  const start = ifPublished(shown) ?? inUse ?? shown ?? data.latest;
  return <PublishBundle existing={{ start, inUse, newest: data.newest }} onClose={onClose} />;
}

const describe = (version: BundleVersion) =>
  [
    version.comment,
    `${plural(version.assets, "asset")}, ${plural(version.keys, "key")}, ${bytes(version.bytes)}`,
  ]
    .filter(Boolean)
    .join(" · ");

export function BundleScreen({ id: bundle }: { id: string }) {
  const route = path`/assets/${bundle}`;
  const all = useGet<{ versions: BundleVersion[] }>(route, regularly);
  const inUse = all.data?.versions.find(({ status }) => status === "published")?.version;
  const version = Number(useParam("version")) || (inUse ?? all.data?.versions[0]?.version);
  const against = useAgainst();
  const listed = all.data?.versions.find((each) => each.version === version);
  const shown = useGet<BundleContent>(version ? `${route}/${version}` : null, undefined, listed?.status);
  const other = useGet<BundleContent>(against ? `${route}/${against}` : null);
  return (
    <Loaded from={all}>
      {({ versions }) => (
        <Page
          title={bundle}
          parents={[{ label: "Assets", href: "#/assets" }]}
          about={shown.data ? describe(shown.data.version) : "…"}
          actions={
            <>
              {listed && <VersionActions key={version} shown={listed} versions={versions} />}
              <Opener label="New version" look="primary">
                {(close) => (
                  <NewVersion route={route} versions={versions} shown={shown.data} onClose={close} />
                )}
              </Opener>
            </>
          }
        >
          <div class="with-aside">
            <Loaded from={shown}>
              {({ version: { version }, assets }) =>
                assets ? (
                  <VersionText
                    version={version}
                    text={assetsAsYaml(assets)}
                    before={{
                      ...other,
                      data: other.data && other.data.assets && assetsAsYaml(other.data.assets),
                    }}
                  />
                ) : (
                  <Card>
                    <Empty icon="assets" title={`Version ${version} was purged`}>
                      <p>The record stays, so that runs can still name it.</p>
                    </Empty>
                  </Card>
                )
              }
            </Loaded>
            <Card title="Versions">
              <Table rows={versions} {...versionTable(version, inUse)} />
            </Card>
          </div>
        </Page>
      )}
    </Loaded>
  );
}
