import type { ResultColumn, ResultRow } from "../../api/types";
import { Badge } from "../../components/Values";
import { links } from "../../lib/location";

type Heading = Pick<ResultColumn, "name" | "kind">;

/** A column may be called "constructor". */
const textOf = ({ cells }: ResultRow, { name }: Heading) => (Object.hasOwn(cells, name) && cells[name]) || "";

const longestUnwrapped = 28;

function Cell({ row, column }: { row: ResultRow; column: Heading }) {
  const text = textOf(row, column);
  if (column.kind === "status") return <Badge status={text} />;
  if (column.kind === "id") {
    return (
      <a class="clip" href={links.run(row.run_id)}>
        {text}
      </a>
    );
  }
  if (text.length <= longestUnwrapped) return <>{text}</>;
  return (
    <span class="excerpt" title={text}>
      {text}
    </span>
  );
}

/** Inputs beside their answers. An item's id leads to its run, which has the whole of each. */
export function Grid({ columns, rows }: { columns: Heading[]; rows: ResultRow[] }) {
  const shown = columns.filter(
    (column) => column.kind !== "error" || rows.some((row) => textOf(row, column)),
  );
  return (
    <div class="scroll" tabIndex={0} role="group" aria-label="Inputs and answers">
      <table class="grid">
        <thead>
          <tr>
            {shown.map(({ name, kind }) => (
              <th key={name} data-kind={kind}>
                <span class="clip">{name}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              {shown.map((column) => (
                <td key={column.name} data-kind={column.kind} data-title={column.name}>
                  <Cell row={row} column={column} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
