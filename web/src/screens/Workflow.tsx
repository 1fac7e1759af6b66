import { api } from "../api/client";
import { regularly, useGet } from "../api/hooks";
import type { List, WorkflowDocument, WorkflowVersion } from "../api/types";
import { ActionButton } from "../components/Button";
import { Ask } from "../components/Dialog";
import { PlanGraph } from "../components/Graph";
import { MissingAssets } from "../components/MissingAssets";
import { Card, Page } from "../components/Page";
import { Loaded } from "../components/States";
import { RemoteTable } from "../components/Table";
import { afterWithdrawing, useAgainst, versionTable, VersionText } from "../components/Versions";
import { links, path, useParam, withQuery } from "../lib/location";

function Actions({
  shown: { name, version, status },
  versions,
}: {
  shown: WorkflowVersion;
  versions: WorkflowVersion[];
}) {
  const route = path`/workflows/${name}/${version}`;
  return (
    <>
      {status === "retired" ? (
        <ActionButton act={() => api.post(`${route}/restore`)}>Restore</ActionButton>
      ) : (
        <>
          <Ask
            label="Retire"
            title={`Retire ${name}@${version}?`}
            verb="Retire this version"
            danger
            act={() => api.delete(route)}
          >
            <p>
              {afterWithdrawing(version, versions)} Those under way finish. You can restore it at any time.
            </p>
          </Ask>
          <a class="button" href={withQuery("#/submit", { workflow: `${name}@${version}` })}>
            Submit a batch
          </a>
        </>
      )}
      <a class="button primary" href={links.editor(name, version)}>
        Edit
      </a>
    </>
  );
}

export function WorkflowScreen({ id: name }: { id: string }) {
  const route = path`/workflows/${name}`;
  const all = useGet<List<WorkflowVersion>>(route, regularly);
  const inUse = all.data?.data.find(({ status }) => status === "published")?.version;
  const version = Number(useParam("version")) || (inUse ?? all.data?.data[0]?.version);
  const against = useAgainst();
  const listed = all.data?.data.find((each) => each.version === version);
  const shown = useGet<WorkflowDocument>(version ? `${route}/${version}` : null, undefined, listed?.status);
  const other = useGet<WorkflowDocument>(against ? `${route}/${against}` : null);
  return (
    <Loaded from={all}>
      {({ data: versions }) => (
        <Page
          title={name}
          parents={[{ label: "Workflows", href: "#/workflows" }]}
          about={shown.data?.description}
          actions={shown.data && <Actions key={version} shown={shown.data} versions={versions} />}
        >
          <MissingAssets missing={shown.data?.missing_assets ?? []} />
          {shown.data?.plan && (
            <Card>
              <PlanGraph plan={shown.data.plan} direction="LR" />
            </Card>
          )}
          <div class="with-aside">
            <Loaded from={shown}>
              {(data) => (
                <VersionText
                  version={data.version}
                  text={data.document}
                  before={{ ...other, data: other.data?.document }}
                />
              )}
            </Loaded>
            <Card title="Versions">
              <RemoteTable<WorkflowVersion> route={route} {...versionTable(version, inUse)} />
            </Card>
          </div>
        </Page>
      )}
    </Loaded>
  );
}
