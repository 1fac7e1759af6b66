import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../api/hooks";
import { Button, type ButtonProps } from "./Button";
import { type Fields, Form } from "./Form";
import { Problem } from "./States";

interface DialogProps {
  label: string;
  size?: "wide" | "palette";
  /** Esc does not close it, because something in it would be lost. */
  isHeldOpen?: boolean;
  onClose: () => void;
  children: ComponentChildren;
}

/** Open for as long as it is mounted. The browser keeps the focus inside, and gives it back afterwards. */
export function Dialog({ label, size, isHeldOpen, onClose, children }: DialogProps) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    return () => dialog?.close();
  }, []);
  // A page may refuse only the first of two requests to close, so the dialog may have to be opened again.
  const onClosed = () => {
    if (!isHeldOpen) onClose();
    else if (element.current?.isConnected) element.current.showModal();
  };
  return (
    <dialog
      ref={element}
      class={size}
      aria-label={label}
      onCancel={(event) => isHeldOpen && event.preventDefault()}
      onClose={onClosed}
    >
      {children}
    </dialog>
  );
}

export interface FormDialogProps {
  title: string;
  verb: string;
  danger?: boolean;
  wide?: boolean;
  disabled?: boolean;
  /** The dialog closes when this succeeds, and shows the error when it does not. */
  act: (fields: Fields) => unknown;
  onClose: () => void;
  children: ComponentChildren;
}

export function FormDialog({ title, verb, danger, wide, disabled, act, onClose, children }: FormDialogProps) {
  const { run, pending, error } = useAction();
  const [hasText, setHasText] = useState(false);
  const onInput = ({ target }: Event) => {
    if (!(target as Element).matches("select, [type=radio], [type=checkbox]")) setHasText(true);
  };
  return (
    <Dialog label={title} size={wide ? "wide" : undefined} isHeldOpen={hasText || pending} onClose={onClose}>
      <Form onInput={onInput} onSubmit={(fields) => run(() => Promise.resolve(act(fields)).then(onClose))}>
        <h2>{title}</h2>
        {children}
        <Problem error={error} />
        <footer class="row">
          <Button onClick={onClose}>Close</Button>
          <Button type="submit" look={danger ? "danger" : "primary"} busy={pending} disabled={disabled}>
            {verb}
          </Button>
        </footer>
      </Form>
    </Dialog>
  );
}

type OpenerProps = Omit<ButtonProps, "children"> & {
  label: string;
  children: (close: () => void) => ComponentChildren;
};

/** A button, and the dialog that it opens. */
export function Opener({ label, children, ...button }: OpenerProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {open && children(() => setOpen(false))}
    </>
  );
}

type AskProps = Omit<FormDialogProps, "onClose"> & Pick<ButtonProps, "look" | "icon"> & { label: string };

/** A button that asks, in a form, before it acts. */
export function Ask({ label, look, icon, ...dialog }: AskProps) {
  return (
    <Opener label={label} look={look} icon={icon}>
      {(close) => <FormDialog {...dialog} onClose={close} />}
    </Opener>
  );
}
