import { regularly, useGet } from "../api/hooks";
import type { Bundle } from "../api/types";
import { Opener } from "../components/Dialog";
import { Card, Page } from "../components/Page";
import { PublishBundle } from "../components/PublishBundle";
import { Empty, Loaded } from "../components/States";
import { type Column, Table } from "../components/Table";
import { Time } from "../components/Values";
import { inUseColumns } from "../components/Versions";
import { links } from "../lib/location";

const columns: Column<Bundle>[] = [
  { title: "Bundle", cell: ({ bundle }) => bundle },
  ...inUseColumns("withdrawn"),
  { title: "Updated", end: true, cell: ({ updated_at }) => <Time at={updated_at} /> },
];

export function BundlesScreen() {
  return (
    <Page
      title="Assets"
      about="Texts that prompts share. A batch keeps the version that it began with."
      actions={
        <Opener label="New bundle" look="primary">
          {(close) => <PublishBundle onClose={close} />}
        </Opener>
      }
    >
      <Card>
        <Loaded from={useGet<{ bundles: Bundle[] }>("/assets", regularly)}>
          {({ bundles }) => (
            <Table
              rows={bundles}
              columns={columns}
              href={({ bundle }) => links.bundle(bundle)}
              empty={
                <Empty icon="assets" title="No bundles yet">
                  <p>
                    Keep policies, glossaries and style guides apart from the workflows that read them. Add
                    one here, or with <code>otiumctl assets publish</code>.
                  </p>
                </Empty>
              }
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
