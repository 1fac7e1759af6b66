import type { Attempt, Run, RunStep } from "../../api/types";
import { AnswerForm } from "../../components/AnswerForm";
import { HoldNotice } from "../../components/HoldNotice";
import { Message } from "../../components/Message";
import { Card } from "../../components/Page";
import { Prompt } from "../../components/Prompt";
import { Notice } from "../../components/States";
import { RemotePages } from "../../components/Table";
import { TextBlock } from "../../components/Text";
import { Badge, Money, Verdicts } from "../../components/Values";
import { count, duration, plural } from "../../lib/format";
import { links, path } from "../../lib/location";
import { reasonInWords } from "../../lib/words";

const partNames = { for_each: "Element", samples: "Sample", reduce: "Call" };

function AttemptDetails({ attempt, step, open }: { attempt: Attempt; step: RunStep; open: boolean }) {
  const { element, identity, input_tokens, cached_tokens, output_tokens } = attempt;
  const rejected = attempt.verdicts.some(({ ok }) => !ok);
  return (
    <details class="entry" open={open}>
      <summary>
        <b>
          {element !== null && `${partNames[step.repeat ?? "for_each"]} ${element} · `}Attempt{" "}
          {attempt.attempt}
        </b>
        <Badge status={rejected ? "rejected" : attempt.halved ? "halved" : attempt.status} />
        <span class="facts grow">
          {identity?.product && <span title={identity.model ?? undefined}>{identity.product}</span>}
          {input_tokens > 0 && (
            <span>
              {attempt.usage_estimated && "about "}
              {count(input_tokens)} in ({count(cached_tokens)} cached), {count(output_tokens)} out
            </span>
          )}
          <span>{duration(attempt.execution_seconds)}</span>
        </span>
        <Money amount={attempt.cost_usd} />
      </summary>
      <div class="halves">
        {attempt.prompt !== null && <Prompt request={attempt.prompt} />}
        <div class="stack tight">
          {attempt.output !== null && <TextBlock label="Answer" value={attempt.output} />}
          {rejected ? (
            <Verdicts verdicts={attempt.verdicts} />
          ) : (
            <p>
              {attempt.halved ? (
                "It was too long for the model, so its halves were asked instead."
              ) : (
                <Message text={attempt.detail ?? ""} />
              )}
            </p>
          )}
        </div>
      </div>
    </details>
  );
}

const whileOpen: Record<string, string> = {
  pending: "It waits for the steps before it.",
  ready: "It is queued for a call.",
  running: "Its call is in flight.",
};

const mostLeftOutShown = 100;

function LeftOut({ step: { left_out, repeat } }: { step: RunStep }) {
  if (left_out.length === 0) return null;
  return (
    <Notice tone="active">
      <p>The step went on without {plural(left_out.length, "element")} that failed.</p>
      <ul class="faults" aria-label="Left out">
        {left_out.slice(0, mostLeftOutShown).map(({ element, reason, detail }) => (
          <li key={element}>
            <b>
              {partNames[repeat ?? "for_each"]} {element}
            </b>
            <span>
              <Message text={detail} /> <code>{reason}</code>
            </span>
          </li>
        ))}
      </ul>
    </Notice>
  );
}

function Outcome({ run, step }: { run: Run; step: RunStep }) {
  const { status, terminal_reason, inherited_from_run_id } = step;
  if (status === "parked") return <AnswerForm question={{ run_id: run.id, ...step }} />;
  if (step.hold) return <HoldNotice hold={step.hold} kind={step.kind} />;
  if (!terminal_reason) return <p class="muted">{whileOpen[status]}</p>;
  if (status !== "succeeded") {
    return (
      <Notice tone={status === "failed" ? "bad" : "active"}>
        <p>
          <b>{reasonInWords(terminal_reason, step.kind)}.</b> <code>{terminal_reason}</code>
        </p>
        {step.optional && <p>The step is optional, so this does not count against the run.</p>}
        {step.detail && (
          <p>
            <Message text={step.detail} />
          </p>
        )}
      </Notice>
    );
  }
  return (
    <>
      {inherited_from_run_id && (
        <p>
          Carried over, free, from{" "}
          <a href={links.run(inherited_from_run_id, step.node_key)}>an earlier run</a>.
        </p>
      )}
      {terminal_reason === "learned" && <p>{reasonInWords(terminal_reason)}.</p>}
      {step.kind === "value" && <p>It is filled in from other values, with no call and no cost.</p>}
      <LeftOut step={step} />
      <TextBlock label="Output" value={step.output} />
    </>
  );
}

export function Step({ run, step }: { run: Run; step: RunStep }) {
  const route = path`/runs/${run.id}/nodes/${step.node_key}/attempts`;
  return (
    <Card title={`Step ${step.node_key}`}>
      <div class="padded stack">
        <Outcome run={run} step={step} />
      </div>
      <RemotePages<Attempt>
        route={route}
        member="attempts"
        refresh={() => false}
        depends={`${step.status} ${step.execution_seconds}`}
      >
        {(page) =>
          page.map((attempt) => (
            <AttemptDetails key={attempt.id} attempt={attempt} step={step} open={page.length <= 4} />
          ))
        }
      </RemotePages>
    </Card>
  );
}
