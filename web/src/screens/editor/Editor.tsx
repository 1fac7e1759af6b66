import { useEffect } from "preact/hooks";
import { api } from "../../api/client";
import { useLoad } from "../../api/hooks";
import type { WorkflowDocument } from "../../api/types";
import { Loaded } from "../../components/States";
import { here, path, replace, useParam } from "../../lib/location";
import { useSession } from "../../shell/session";
import { blankTests, starterDocument, starterTests } from "./starter";
import { Workbench } from "./Workbench";

export function NewWorkflowScreen() {
  const product = useSession().catalog.products[0]?.name ?? "";
  return <Workbench original={{ text: starterDocument(product), tests: starterTests }} />;
}

export function EditorScreen({ id: name }: { id: string }) {
  const version = useParam("version");
  const route = path`/workflows/${name}/${version ?? "latest"}`;
  const source = useLoad(route, (signal) => api.get<WorkflowDocument>(route, { signal }));
  // The address gets the version's number, so that one published meanwhile cannot take its place.
  const latest = version ? undefined : source.data?.version;
  useEffect(() => {
    if (latest) replace(here({ version: latest }));
  }, [latest]);
  return (
    <Loaded from={latest ? {} : source}>
      {(from) => (
        <Workbench
          key={from.version}
          from={from}
          original={{
            text: from.document.replace(/\r\n?/g, "\n"),
            tests: blankTests(from.plan?.nodes.map(({ key }) => key) ?? []),
          }}
        />
      )}
    </Loaded>
  );
}
