import type { ComponentChildren } from "preact";
import type { TableReading } from "../../api/types";
import { Field, Select } from "../../components/Form";
import { Message } from "../../components/Message";
import { Card } from "../../components/Page";
import { Notice, Problem } from "../../components/States";
import type { ReadOptions } from "./upload";

function Matches({ table: { columns, matches, notes, warnings } }: { table: TableReading }) {
  const others = columns.filter((column) => !Object.values(matches).includes(column));
  return (
    <>
      <dl class="pairs filename" aria-label="Matches">
        {Object.entries(matches).map(([input, column]) => [
          <dt key={`name ${input}`}>
            <code>input.{input}</code>
          </dt>,
          <dd key={`column ${input}`}>{column === null ? "No column" : <b>{column}</b>}</dd>,
        ])}
        {others.length > 0 && (
          <>
            <dt>Kept beside the answers</dt>
            <dd>{others.join(", ")}</dd>
          </>
        )}
      </dl>
      {notes.map((note) => (
        <p key={note} class="muted">
          <Message text={note} />.
        </p>
      ))}
      {warnings.map((warning) => (
        <Notice key={warning} tone="active">
          <p>
            <Message text={warning} />.
          </p>
        </Notice>
      ))}
    </>
  );
}

interface Props {
  table?: TableReading | null;
  error?: Error;
  options: ReadOptions;
  isLocked: boolean;
  onChange: (options: ReadOptions) => void;
  children: ComponentChildren;
}

/** How the server read the table, and the settings that change that. */
export function Columns({ table, error, options, isLocked, onChange, children }: Props) {
  const set = (name: keyof ReadOptions) => (value: string) =>
    onChange({ ...options, [name]: value.trim() || undefined });
  const typed = (name: keyof ReadOptions) => ({
    defaultValue: options[name],
    disabled: isLocked,
    onChange: (event: Event) => set(name)((event.currentTarget as HTMLInputElement).value),
  });
  const chosen = (name: keyof ReadOptions) => ({
    none: "As the file shows",
    value: options[name],
    disabled: isLocked,
    onChoose: set(name),
  });
  return (
    <Card title="Columns" padded>
      <Problem error={error} />
      {table && <Matches table={table} />}
      {children}
      <div class="fields">
        <Field label="Id column" placeholder="custom_id, or the position" {...typed("id_column")} />
        <Field label="Sheet" placeholder="The one that fits" {...typed("sheet")} />
        <Select label="Decimal mark" options={["point", "comma"]} {...chosen("decimal")} />
        <Select label="Dates" options={["day-first", "month-first"]} {...chosen("dates")} />
      </div>
    </Card>
  );
}
