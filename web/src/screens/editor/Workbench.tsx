import type { EditorView } from "@codemirror/view";
import { useEffect, useState } from "preact/hooks";
import { api } from "../../api/client";
import { useAction } from "../../api/hooks";
import type { TestReport, WorkflowVersion } from "../../api/types";
import { Button } from "../../components/Button";
import { Ask } from "../../components/Dialog";
import { Page } from "../../components/Page";
import { Empty, Problem, StorageFull } from "../../components/States";
import { Tabs } from "../../components/Tabs";
import { toast } from "../../components/Toast";
import { Badge } from "../../components/Values";
import { CodeEditor, CodeView } from "../../editor/Code";
import { jumpTo, showFindings } from "../../editor/findings";
import { modifierKey, useShortcut } from "../../lib/hooks";
import { go, links } from "../../lib/location";
import { OtherDrafts } from "./DraftList";
import { type Sources, useSources } from "./drafts";
import { Findings } from "./Findings";
import { PlanPane } from "./PlanPane";
import { PublishDialog } from "./Publish";
import { TestResults } from "./TestResults";
import { useValidation } from "./validation";

type Tab = "workflow" | "tests" | "changes";

interface Props {
  /** The published version that is being edited, unless the workflow is new. */
  from?: WorkflowVersion;
  original: Sources;
}

interface DiscardProps {
  label: string;
  what: string;
  onDiscard: () => void;
}

const Discard = ({ label, what, onDiscard }: DiscardProps) => (
  <Ask label={label} look="quiet" title={`${label}?`} verb="Discard it" danger act={onDiscard}>
    <p>{what}</p>
  </Ask>
);

export function Workbench({ from, original }: Props) {
  const { id, text, tests, isUnstored, setText, setTests, onPublished } = useSources(from, original);

  const [tab, setTab] = useState<Tab>("workflow");
  const [view, setView] = useState<EditorView>();
  const checked = useValidation(text);
  useEffect(() => {
    if (view && checked.fresh) showFindings(view, checked.verdict?.diagnostics ?? []);
  }, [view, checked.fresh, checked.verdict]);
  const jump = (line: number, column?: number) => {
    setTab("workflow");
    requestAnimationFrame(() => view && jumpTo(view, line, column));
  };

  const [tested, setTested] = useState<Sources & { report: TestReport }>();
  const testing = useAction();
  const runTests = () => {
    setTab("tests");
    testing.run(async () =>
      setTested({
        text,
        tests,
        report: await api.post<TestReport>("/workflows/test", { document: text, tests }),
      }),
    );
  };

  const [publishing, setPublishing] = useState(false);
  const published = ({ name, version }: WorkflowVersion) => {
    onPublished(name);
    toast(`Published ${name}@${version}`);
    go(links.workflow(name, version));
  };
  useShortcut("Enter", runTests);
  useShortcut("s", () => setPublishing(true));

  const edited = text !== original.text;
  const tabs: { value: Tab; label: string }[] = [
    { value: "workflow", label: "Workflow" },
    { value: "tests", label: "Tests" },
  ];
  if (from) tabs.push({ value: "changes", label: "Changes" });
  return (
    <Page
      fill
      title={from ? `Edit ${from.name}@${from.version}` : "New workflow"}
      badge={edited && <Badge status="draft" />}
      parents={[
        { label: "Workflows", href: "#/workflows" },
        ...(from ? [{ label: from.name, href: links.workflow(from.name) }] : []),
      ]}
      actions={
        <>
          {tab === "tests"
            ? tests !== original.tests && (
                <Discard
                  label="Discard the tests"
                  what="The test file goes back to the example. The server has no copy of it. The workflow's text stays."
                  onDiscard={() => setTests(original.tests)}
                />
              )
            : edited && (
                <Discard
                  label="Discard the draft"
                  what={`The workflow's text goes back to ${from ? `version ${from.version}` : "the example"}. The test file stays.`}
                  onDiscard={() => setText(original.text)}
                />
              )}
          <Button title={`${modifierKey} Enter`} busy={testing.pending} onClick={runTests}>
            Run tests
          </Button>
          <Button
            title={`${modifierKey} S`}
            look="primary"
            disabled={!checked.verdict?.ok}
            onClick={() => setPublishing(true)}
          >
            Publish
          </Button>
        </>
      }
    >
      {isUnstored && <StorageFull />}
      {!edited && <OtherDrafts workflow={from?.name} except={id} />}
      <div class="workbench card">
        <div class="sources">
          <header>
            <Tabs label="File" options={tabs} value={tab} onChange={setTab} />
          </header>
          <CodeEditor
            label="Workflow document"
            text={text}
            hidden={tab !== "workflow"}
            onChange={setText}
            onView={setView}
          />
          <CodeEditor label="Test file" text={tests} hidden={tab !== "tests"} onChange={setTests} />
          {tab === "changes" &&
            (edited ? (
              <CodeView label="Changes" text={text} before={original.text} />
            ) : (
              <Empty icon="check" title="The same as published" />
            ))}
          {!(tab === "tests" && checked.verdict?.ok) && (
            <Findings
              findings={checked.verdict?.diagnostics}
              error={checked.error}
              onPick={({ line, column }) => jump(line, column)}
            />
          )}
        </div>
        <section class="results" aria-label={tab === "tests" ? "Test results" : "Plan"}>
          {tab !== "tests" ? (
            <PlanPane checked={checked} onLine={jump} />
          ) : testing.error ? (
            <div class="padded">
              <Problem error={testing.error} />
            </div>
          ) : (
            <TestResults
              report={tested?.report}
              isOutdated={tested?.text !== text || tested.tests !== tests}
            />
          )}
        </section>
      </div>
      {publishing && (
        <PublishDialog text={text} from={from} onPublished={published} onClose={() => setPublishing(false)} />
      )}
    </Page>
  );
}
