// What tools and webhooks have in common: a URL that the server calls, signed with a secret.

import type { ComponentChildren } from "preact";
import { api } from "../api/client";
import { postOnce } from "../api/once";
import type { Endpoint } from "../api/types";
import { Ask } from "./Dialog";
import { Edit } from "./Edit";
import { Field, type Fields } from "./Form";
import { reveal } from "./Secret";

export const readEndpoint = (fields: Fields) => ({
  url: fields.text("url"),
  description: fields.text("description"),
});

const revealSecret = ({ secret }: { secret: string }) => reveal("Signing secret", secret);

export const register = (route: string, body: unknown) =>
  postOnce<{ secret: string }>(route, body).then(revealSecret);

export function EndpointFields({ endpoint }: { endpoint?: Endpoint }) {
  return (
    <>
      <Field
        label="URL"
        name="url"
        type="url"
        required
        defaultValue={endpoint?.url}
        placeholder="https://"
        hint={
          <>
            A private address must be in the server's <code>egress.allow</code>.
          </>
        }
      />
      <Field label="Description" name="description" defaultValue={endpoint?.description} />
    </>
  );
}

interface Props<T> {
  noun: string;
  route: string;
  endpoint: T;
  read: (fields: Fields) => Partial<Record<keyof T, unknown>>;
  whenDeleted: string;
  /** The fields of the form that edits it. */
  children: (endpoint: T) => ComponentChildren;
}

export function EndpointActions<T extends Endpoint>({
  noun,
  route,
  endpoint,
  read,
  whenDeleted,
  children,
}: Props<T>) {
  const reload = async () => (await api.get<{ endpoint: T }>(route)).endpoint;
  return (
    <span class="row">
      <Edit
        look="quiet"
        title={`Edit the ${noun}`}
        route={route}
        record={endpoint}
        reload={reload}
        read={read}
      >
        {children}
      </Edit>
      <Ask
        label="Rotate"
        look="quiet"
        title="Rotate the signing secret?"
        verb="Rotate the secret"
        act={() => api.post<{ secret: string }>(`${route}/rotate`).then(revealSecret)}
      >
        <p>Calls are signed with a new secret from now on, so the receiver needs it at once.</p>
      </Ask>
      <Ask
        label="Delete"
        look="quiet"
        title={`Delete this ${noun}?`}
        verb={`Delete the ${noun}`}
        danger
        act={() => api.delete(route)}
      >
        <p>{whenDeleted}</p>
      </Ask>
    </span>
  );
}
