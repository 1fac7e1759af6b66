import type { TestCase, TestReport } from "../../api/types";
import { Prompt } from "../../components/Prompt";
import { Empty } from "../../components/States";
import { Pages } from "../../components/Table";
import { TextBlock } from "../../components/Text";
import { Badge } from "../../components/Values";

function Case({
  result: { name, pass, failures, run },
  isOutdated,
}: {
  result: TestCase;
  isOutdated: boolean;
}) {
  return (
    <details class="entry" open={!pass}>
      <summary>
        <b class="grow">{name}</b>
        <Badge status={isOutdated ? "outdated" : pass ? "passed" : "failed"} />
      </summary>
      <div class="stack">
        {failures.length > 0 && <TextBlock label="What differed" value={failures.join("\n")} />}
        {run?.nodes.map(({ key, status, reason, prompt, output }) => (
          <div key={key} class="stack tight">
            <p class="row">
              <b>{key}</b>
              <Badge status={status} />
              {reason !== "ok" && <code class="muted">{reason}</code>}
            </p>
            {!!prompt && <Prompt request={prompt} />}
            {status === "succeeded" && <TextBlock label="Output" value={output} />}
          </div>
        ))}
      </div>
    </details>
  );
}

/** `isOutdated`: the workflow or its tests have changed since the report was made. */
export function TestResults({ report, isOutdated }: { report?: TestReport; isOutdated: boolean }) {
  if (!report)
    return (
      <Empty icon="check" title="Not run yet">
        <p>Tests run the real engine on scripted answers. They call no model and cost nothing.</p>
      </Empty>
    );
  return (
    <>
      <p class="padded">
        <b>
          {isOutdated
            ? "Edited since the tests ran. Run them again."
            : `${report.passed} passed, ${report.failed} failed`}
        </b>
      </p>
      <Pages items={report.cases}>
        {(page) => page.map((result) => <Case key={result.name} result={result} isOutdated={isOutdated} />)}
      </Pages>
    </>
  );
}
