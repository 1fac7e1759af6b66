// An account's API keys, as its own users and the admin both see them. `route` is that of the list.

import { api } from "../api/client";
import { postOnce } from "../api/once";
import type { ApiKey } from "../api/types";
import type { ButtonProps } from "./Button";
import { Ask } from "./Dialog";
import { Field, type Fields } from "./Form";
import { reveal } from "./Secret";
import { Empty } from "./States";
import { type Column, RemoteTable } from "./Table";
import { Badge, Time } from "./Values";

export function NewKey({ route, title, look }: { route: string; title: string; look?: ButtonProps["look"] }) {
  const create = async (fields: Fields) =>
    reveal("API key", (await postOnce<{ secret: string }>(route, { name: fields.text("name") })).secret);
  return (
    <Ask label="New key" look={look} title={title} verb="Create" act={create}>
      <Field label="Name" name="name" required placeholder="What will use it" />
    </Ask>
  );
}

export function KeyTable({ route }: { route: string }) {
  const columns: Column<ApiKey>[] = [
    { title: "Name", cell: ({ name }) => <b>{name}</b> },
    { title: "Key", cell: ({ hint }) => <code>{hint}</code> },
    { title: "Status", cell: ({ revoked_at }) => <Badge status={revoked_at ? "revoked" : "enabled"} /> },
    { title: "Created", cell: ({ created_at }) => <Time at={created_at} /> },
  ];
  const revoke = ({ id, name, revoked_at }: ApiKey) =>
    !revoked_at && (
      <Ask
        label="Revoke"
        look="quiet"
        title={`Revoke ${name}?`}
        verb="Revoke this key"
        danger
        act={() => api.delete(`${route}/${id}`)}
      >
        <p>
          Whatever uses it is refused from now on, this browser too if it signed in with it. Batches under way
          go on.
        </p>
      </Ask>
    );
  return (
    <RemoteTable
      route={route}
      columns={columns}
      actions={revoke}
      empty={
        <Empty icon="key" title="No keys yet">
          <p>Make one for each program or person, so that the admin key can stay put away.</p>
        </Empty>
      }
    />
  );
}
