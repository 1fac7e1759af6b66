import type { ComponentChildren, InputHTMLAttributes } from "preact";
import { Digits } from "../lib/json";

export class Fields {
  constructor(private readonly data: FormData) {}

  all = (name: string) => this.data.getAll(name) as string[];
  raw = (name: string) => this.all(name)[0] ?? "";
  text = (name: string) => this.raw(name).trim();

  /** From a MoneyField; null when it is empty. */
  dollars(name: string): Digits | null {
    const typed = this.text(name).replace(/[$,]/g, "");
    return typed ? new Digits(typed.replace(/^0*(?=\d)/, "").replace(/^\./, "0.")) : null;
  }
}

export function Form({
  onSubmit,
  onInput,
  children,
}: {
  onSubmit: (fields: Fields) => void;
  onInput?: (event: Event) => void;
  children: ComponentChildren;
}) {
  return (
    <form
      class="stack"
      onInput={onInput}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(new Fields(new FormData(event.currentTarget)));
      }}
    >
      {children}
    </form>
  );
}

interface Labels {
  label: string;
  hint?: ComponentChildren;
}

export function Labelled({ label, hint, children }: Labels & { children: ComponentChildren }) {
  return (
    <div class="field">
      <label>
        <span>{label}</span>
        {children}
      </label>
      {hint && <small>{hint}</small>}
    </div>
  );
}

type FieldProps = Labels & InputHTMLAttributes;

export function Field({ label, hint, ...input }: FieldProps) {
  return (
    <Labelled label={label} hint={hint}>
      <input autocomplete="off" spellcheck={false} {...input} />
    </Labelled>
  );
}

interface SelectProps extends Labels {
  options: string[];
  describe?: (option: string) => string;
  /** The words for choosing nothing, if that is allowed. Its value is the empty text. */
  none?: string;
  value?: string;
  disabled?: boolean;
  onChoose: (option: string) => void;
}

export function Select({
  label,
  hint,
  options,
  describe,
  none,
  value = "",
  disabled,
  onChoose,
}: SelectProps) {
  return (
    <Labelled label={label} hint={hint}>
      <select
        aria-label={label}
        value={value}
        disabled={disabled}
        onChange={({ currentTarget }) => onChoose(currentTarget.value)}
      >
        {none && <option value="">{none}</option>}
        {options.map((option) => (
          <option key={option} value={option}>
            {describe?.(option) ?? option}
          </option>
        ))}
      </select>
    </Labelled>
  );
}

// A comma is taken only between thousands: "1,50" could mean a dollar and a half.
const dollars = String.raw`\s*\$?(?=\.?\d)(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d{1,9})?\s*`;

export const MoneyField = (props: FieldProps) => (
  <Field inputMode="decimal" pattern={dollars} title="Dollars, such as 25 or 1,200.50" {...props} />
);

interface ChoiceProps extends Pick<
  InputHTMLAttributes,
  "name" | "value" | "checked" | "defaultChecked" | "disabled" | "required" | "onChange"
> {
  label: ComponentChildren;
  type?: "checkbox" | "radio";
}

export function Choice({ label, type = "checkbox", ...input }: ChoiceProps) {
  return (
    <label class="choice">
      <input type={type} {...input} />
      {label}
    </label>
  );
}

export function Choices({ label, hint, children }: Labels & { children: ComponentChildren }) {
  return (
    <fieldset>
      <legend>{label}</legend>
      <div class="choices">{children}</div>
      {hint && <small>{hint}</small>}
    </fieldset>
  );
}
