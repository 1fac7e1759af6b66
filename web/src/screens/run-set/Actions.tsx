import type { RunSet } from "../../api/types";
import { Opener } from "../../components/Dialog";
import { Cancel, Continue } from "../../components/RunActions";
import { path } from "../../lib/location";
import { isLive } from "../../lib/runs";
import { DownloadDialog } from "../results/Download";
import { RerunDialog } from "./Rerun";

export function Actions({ set }: { set: RunSet }) {
  if (set.content_purged_at) return null;
  const route = path`/run-sets/${set.id}`;
  const { workflow } = set;
  const rejected = set.nodes.filter(({ reasons }) =>
    reasons.some(({ reason }) => reason === "invalid_output"),
  );
  return (
    <>
      <Opener label="Download" icon="download">
        {(close) => <DownloadDialog set={set} onClose={close} />}
      </Opener>
      {isLive(set) && <Cancel route={route} noun="run set" />}
      {!isLive(set) && workflow && (
        <Opener label="Rerun">
          {(close) => <RerunDialog set={set} workflow={workflow} onClose={close} />}
        </Opener>
      )}
      {!isLive(set) && set.status !== "succeeded" && (
        <Continue
          route={route}
          window={set.completion_window}
          rejectedSteps={rejected.map(({ node_key }) => node_key)}
        />
      )}
    </>
  );
}
