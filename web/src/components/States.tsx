import type { ComponentChildren } from "preact";
import { ApiError } from "../api/client";
import type { Loadable } from "../api/hooks";
import type { Fault } from "../api/types";
import { count } from "../lib/format";
import { Icon, type IconName } from "./Icon";
import { Message } from "./Message";
import { Verdicts } from "./Values";

export function Empty({
  icon,
  title,
  children,
}: {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
}) {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h3>{title}</h3>
      {children}
    </div>
  );
}

export function Notice({
  tone,
  children,
}: {
  tone: "bad" | "waiting" | "active";
  children: ComponentChildren;
}) {
  return (
    <div class="notice" data-tone={tone} role={tone === "bad" ? "alert" : undefined}>
      <Icon name={tone === "waiting" ? "clock" : "alert"} />
      <div>{children}</div>
    </div>
  );
}

/** For a draft that found no room. */
export const StorageFull = () => (
  <Notice tone="bad">
    <p>
      This browser's storage is full, so a reload would lose what you typed. Copy it, or discard other drafts.
    </p>
  </Notice>
);

/** A table's fault begins with its own place, in the table's words. */
function placed({ line, message }: Fault) {
  const [start = "", unit = "line"] = /^(row|line|element) \d+[,:] /.exec(message) ?? [];
  if (!line) return { place: "File", message };
  return {
    place: `${unit.replace(/^./, (letter) => letter.toUpperCase())} ${count(line)}`,
    message: message.slice(start.length),
  };
}

export function Faults({ faults }: { faults: Fault[] }) {
  if (faults.length === 0) return null;
  return (
    <ul class="faults">
      {faults
        .map((fault) => ({ ...fault, ...placed(fault) }))
        .map(({ place, code, message }, index) => (
          <li key={index}>
            <b>{place}</b>
            <span>
              <Message text={message} /> <code>{code}</code>
            </span>
          </li>
        ))}
    </ul>
  );
}

/** A refusal's message goes on to quote its first fault, which the list below would repeat. */
function headline(message: string, faults: Fault[]): string {
  if (!faults[0]) return message;
  const [lead = ""] = message.split(faults[0].message);
  return lead.replace(/Line \d+: $/, "") || "This was refused, and nothing was charged.";
}

/** An error with all that the API says about it: the lines of a refused file, or the verdicts on an answer. */
export function Problem({ error }: { error?: Error }) {
  if (!error) return null;
  const body = error instanceof ApiError ? error.body : undefined;
  const faults = body?.error.errors ?? body?.diagnostics ?? [];
  return (
    <Notice tone="bad">
      <p>
        <Message text={headline(error.message, faults)} />
      </p>
      <Faults faults={faults} />
      <Verdicts verdicts={body?.verdicts ?? body?.error.verdicts ?? []} />
    </Notice>
  );
}

export const Loading = () => (
  <div class="loading" role="progressbar" aria-label="Loading">
    <i />
    <i />
    <i />
  </div>
);

export function Loaded<T>({
  from: { data, error },
  children,
}: {
  from: Loadable<T>;
  children: (data: T) => ComponentChildren;
}) {
  if (data !== undefined) {
    return (
      <>
        {error && (
          <p class="toast" role="alert">
            {error.message} What you see may be out of date.
          </p>
        )}
        {children(data)}
      </>
    );
  }
  if (!error) return <Loading />;
  const missing = error instanceof ApiError && error.status === 404;
  return (
    <Empty icon={missing ? "search" : "alert"} title={missing ? "Not found" : "This could not be loaded"}>
      <p role="alert">
        <Message text={error.message} />
      </p>
      {missing && <p>The link may belong to another account.</p>}
    </Empty>
  );
}
