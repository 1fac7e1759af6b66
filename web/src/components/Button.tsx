import type { ButtonHTMLAttributes } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useAction } from "../api/hooks";
import { Icon, type IconName } from "./Icon";
import { toast } from "./Toast";

export interface ButtonProps extends Omit<ButtonHTMLAttributes, "icon"> {
  look?: "primary" | "danger" | "quiet";
  icon?: IconName;
  busy?: boolean;
}

export function Button({ look, icon, busy, children, ...rest }: ButtonProps) {
  return (
    <button type="button" class={`button ${look ?? ""}`} aria-busy={busy} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: IconName; label: string }) {
  return <Button class="button quiet square" title={label} aria-label={label} {...rest} />;
}

/** Acts at once, with no dialog: for what is harmless or can be undone. */
export function ActionButton({ act, ...rest }: ButtonProps & { act: () => Promise<unknown> }) {
  const { run, pending, error } = useAction();
  useEffect(() => error && toast(error.message, "alert"), [error]);
  return <Button {...rest} busy={pending} onClick={() => run(act)} />;
}

export function CopyButton({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  // There is no clipboard on a plain HTTP address.
  if (!isSecureContext) return null;
  return (
    <IconButton
      icon={copied ? "check" : "copy"}
      label="Copy"
      onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(true))}
      onBlur={() => setCopied(false)}
    />
  );
}
