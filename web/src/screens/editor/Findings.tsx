import type { Finding } from "../../api/types";
import { Icon } from "../../components/Icon";
import { Message } from "../../components/Message";
import { Problem } from "../../components/States";
import { toneOf } from "../../components/Values";

interface Props {
  findings?: Finding[];
  error?: Error;
  onPick: (finding: Finding) => void;
}

export function Findings({ findings, error, onPick }: Props) {
  return (
    <section class="findings" aria-label="Findings" aria-live="polite">
      <Problem error={error} />
      {findings?.length === 0 && (
        <p data-tone="good">
          <Icon name="check" />
          No findings
        </p>
      )}
      {findings?.map((finding, index) => (
        <button
          key={index}
          type="button"
          data-tone={toneOf(finding.severity)}
          onClick={() => onPick(finding)}
        >
          <Icon name="alert" />
          <span class="grow">
            <Message text={finding.message} /> <code class="muted">{finding.code}</code>
          </span>
          <code class="muted">
            {finding.line}:{finding.column}
          </code>
        </button>
      ))}
    </section>
  );
}
