import { useState } from "preact/hooks";
import { Button } from "../../components/Button";
import { count } from "../../lib/format";
import type { Scan, ScannedColumn } from "./scan";

/** Columns, and the text that each must have. */
export type Where = Map<string, string>;

const labelsAtFirst = 7;
const columnsAtFirst = 6;
const longestOwnLabel = 48;

/** The commonest first. The empty text stands for the rows that have none. */
function labelsOf({ counts }: ScannedColumn, rows: number): [string, number][] {
  const labels = [...(counts ?? [])].sort((a, b) => b[1] - a[1]);
  const empty = labels.reduce((rest, [, size]) => rest - size, rows);
  return empty > 0 ? [...labels, ["", empty]] : labels;
}

/** A user's column counts only if its texts are short and repeat, unlike names or messages. */
function hasLabels({ kind, counts }: ScannedColumn): boolean {
  if (!counts?.size || kind === "id" || kind === "error") return false;
  const filled = [...counts.values()].reduce((sum, size) => sum + size);
  const areShort = [...counts.keys()].every(({ length }) => length <= longestOwnLabel);
  return kind !== "input" || (areShort && counts.size <= filled / 4);
}

interface LineProps {
  name: string;
  labels: [string, number][];
  chosen?: string;
  onChoose: (label?: string) => void;
}

function Line({ name, labels, chosen, onChoose }: LineProps) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? labels : labels.slice(0, labelsAtFirst);
  return (
    <div role="group" aria-label={name}>
      <span class="muted clip">{name}</span>
      <div class="row">
        {shown.map(([label, size]) => (
          <button
            key={label}
            type="button"
            class="label"
            aria-pressed={label === chosen}
            onClick={() => onChoose(label === chosen ? undefined : label)}
          >
            <span class="clip">{label || <i>empty</i>}</span> <b>{count(size)}</b>
          </button>
        ))}
        {shown.length < labels.length && (
          <Button look="quiet" onClick={() => setShowsAll(true)}>
            {labels.length - shown.length} more
          </Button>
        )}
      </div>
    </div>
  );
}

/** Each label's count among the rows that match. Pressing one keeps only its rows, or all again. */
export function Labels({
  scan,
  where,
  onChange,
}: {
  scan: Scan;
  where: Where;
  onChange: (to: Where) => void;
}) {
  const [showsAll, setShowsAll] = useState(false);
  const rank = ({ kind }: ScannedColumn) => ["answer", "status", "input"].indexOf(kind);
  const columns = scan.columns.filter(hasLabels).sort((a, b) => rank(a) - rank(b));
  const names = [...new Set([...columns.map(({ name }) => name), ...where.keys()])];
  const shown = names.filter((name, index) => showsAll || index < columnsAtFirst || where.has(name));
  const labels = (name: string): [string, number][] => {
    const [chosen, column] = [where.get(name), columns.find((one) => one.name === name)];
    return chosen === undefined && column ? labelsOf(column, scan.matched) : [[chosen ?? "", scan.matched]];
  };
  const choose = (name: string, label?: string) => {
    const others = [...where].filter(([other]) => other !== name);
    onChange(new Map(label === undefined ? others : [...others, [name, label]]));
  };
  if (names.length === 0) return null;
  return (
    <div class="labels">
      {shown.map((name) => (
        <Line
          key={name}
          name={name}
          labels={labels(name)}
          chosen={where.get(name)}
          onChoose={(label) => choose(name, label)}
        />
      ))}
      {shown.length < names.length && (
        <Button look="quiet" onClick={() => setShowsAll(true)}>
          Count {names.length - shown.length} more
        </Button>
      )}
    </div>
  );
}
