import { Message } from "./Message";
import { Notice } from "./States";

/** `missing` has the server's sentence for each asset of a workflow that its bundle lacks. */
export function MissingAssets({ missing }: { missing: string[] }) {
  if (missing.length === 0) return null;
  return (
    <Notice tone="active">
      <p>
        <b>Batches are refused until its assets are published</b>, under <a href="#/assets">Assets</a>.
      </p>
      {missing.map((sentence) => (
        <p key={sentence}>
          <Message text={`${sentence}.`} />
        </p>
      ))}
    </Notice>
  );
}
