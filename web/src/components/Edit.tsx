import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { api, isOutdated } from "../api/client";
import type { ButtonProps } from "./Button";
import { FormDialog, Opener } from "./Dialog";
import type { Fields } from "./Form";

interface Props<T> {
  title: string;
  route: string;
  record: T;
  /** Gets the record as the server has it now. */
  reload: () => Promise<T>;
  /** The members to set. One that is undefined stays as it is. */
  read: (fields: Fields) => Partial<Record<keyof T, unknown>>;
  /** The form's fields. They take the record as their default values, so that those not typed in follow it. */
  children: (record: T) => ComponentChildren;
}

function EditDialog<T>({
  title,
  route,
  record,
  reload,
  read,
  children,
  onClose,
}: Props<T> & { onClose: () => void }) {
  const [shown, setShown] = useState(record);
  const save = async (fields: Fields) => {
    const changes = read(fields);
    const names = (Object.keys(changes) as (keyof T)[]).filter((name) => changes[name] !== undefined);
    const expected = Object.fromEntries(names.map((name) => [name, shown[name]]));
    try {
      await api.patch(route, { ...changes, expected });
    } catch (error) {
      if (!isOutdated(error)) throw error;
      setShown(await reload());
      throw new Error(
        `${(error as Error).message} The fields that you left alone now show the new values. Save again if all are right.`,
        { cause: error },
      );
    }
  };
  return (
    <FormDialog title={title} verb="Save" act={save} onClose={onClose}>
      {children(shown)}
    </FormDialog>
  );
}

/** A button and a form that change a record, unless somebody else has changed it since the form was opened. */
export function Edit<T>({ look, ...dialog }: Props<T> & Pick<ButtonProps, "look">) {
  return (
    <Opener label="Edit" look={look}>
      {(close) => <EditDialog {...dialog} onClose={close} />}
    </Opener>
  );
}
