import type { ComponentChildren } from "preact";
import type { Evaluation, Score, Variant } from "../../api/types";
import { Card } from "../../components/Page";
import { Table } from "../../components/Table";
import { Money } from "../../components/Values";
import { count, plural, share } from "../../lib/format";

/** The same threshold as `otiumctl eval`'s. */
const significance = 0.05;

function verdictOf({ fixed, broken, p_value }: Evaluation["comparisons"][number]): string {
  if (fixed + broken === 0) return "The two are right and wrong on the same rows.";
  const p = Number(p_value);
  const meaning =
    p < significance
      ? `${fixed > broken ? "better" : "worse"}, and unlikely to be chance`
      : "that could be chance";
  const odds = p < 0.0001 ? "p < 0.0001" : `p = ${Number(p.toPrecision(2))}`;
  return `This run set fixed ${plural(fixed, "row")} and broke ${count(broken)}: ${meaning} (${odds}).`;
}

interface Side extends Variant {
  title: string;
  score: Score;
}

type Measure = [name: string, show: (side: Side) => ComponentChildren];

const ofLabels: Measure[] = [
  ["Accuracy", ({ score }) => <b>{share(score.accuracy)}</b>],
  ["95% interval", ({ score }) => score.interval?.map(share).join(" to ")],
  ["Right", ({ score }) => `${count(score.correct ?? 0)} of ${plural(score.total, "labelled row")}`],
  ["Macro F1", ({ score }) => share(score.macro_f1)],
];
const ofMeans: Measure[] = [
  ["Mean", ({ score: { mean } }) => <b>{mean == null ? "–" : Number(Number(mean).toPrecision(4))}</b>],
  ["Rows with a value", ({ score }) => count(score.total)],
];
const ofCost: Measure = ["Cost, had nothing been reused", ({ cost_usd }) => <Money amount={cost_usd} />];

function ByLabel({ sides }: { sides: Side[] }) {
  const find = ({ score }: Side, name: string) => score.labels?.find(({ label }) => label === name);
  const labels = sides.flatMap(({ score }) => score.labels ?? []);
  const support = new Map(labels.map(({ label, support: rows }) => [label, rows]));
  return (
    <Card title="By label">
      <Table
        rows={[...support]}
        columns={[
          { title: "Label", cell: ([label]) => <span class="clip">{label}</span> },
          { title: "Rows", end: true, cell: ([, rows]) => count(rows) },
          ...(["Precision", "Recall"] as const).flatMap((measure) =>
            sides.map((side) => ({
              title: sides.length > 1 ? `${measure}, ${side.title.toLowerCase()}` : measure,
              end: true,
              cell: ([label]: [string, number]) =>
                share(find(side, label)?.[measure === "Recall" ? "recall" : "precision"]),
            })),
          ),
        ]}
      />
    </Card>
  );
}

function Mistakes({ side: { title, score }, isAlone }: { side: Side; isAlone: boolean }) {
  return (
    <Card title={isAlone ? "Commonest mistakes" : `Commonest mistakes of ${title.toLowerCase()}`}>
      <Table
        rows={score.confusions ?? []}
        empty={<p class="padded muted">None</p>}
        columns={[
          { title: "Label", cell: ({ expected }) => <span class="clip">{expected}</span> },
          { title: "Answer", cell: ({ got }) => <span class="clip">{got ?? <i>none</i>}</span> },
          { title: "Rows", end: true, cell: (mistake) => count(mistake.count) },
        ]}
      />
    </Card>
  );
}

/** One question's scores. The report's last variant is the run set on screen. */
export function ScoreReport({ report: { variants, comparisons, simulated } }: { report: Evaluation }) {
  const sides = variants.flatMap((variant, index): Side[] => {
    const title = index === variants.length - 1 ? "This run set" : "The other";
    return variant.scores.map((score) => ({ ...variant, title, score }));
  });
  const hasLabels = sides.some(({ score }) => score.labels);
  const measures: Measure[] = [
    ["Workflow", (side) => side.workflow],
    ...(hasLabels ? ofLabels : ofMeans),
    ofCost,
  ];
  const remarks = [
    ...comparisons.map(verdictOf),
    ...(simulated ? ["This server's answers are simulated."] : []),
  ];
  return (
    <>
      <Card title="Summary">
        {remarks.length > 0 && <p class="padded">{remarks.join(" ")}</p>}
        <Table
          rows={measures}
          columns={[
            { title: "Measure", cell: ([name]) => name },
            ...sides.map((side) => ({
              title: side.title,
              end: true,
              cell: ([, show]: Measure) => show(side),
            })),
          ]}
        />
      </Card>
      {hasLabels && <ByLabel sides={sides} />}
      {hasLabels && (
        <div class="halves">
          {sides.map((side) => (
            <Mistakes key={side.title} side={side} isAlone={sides.length === 1} />
          ))}
        </div>
      )}
    </>
  );
}
