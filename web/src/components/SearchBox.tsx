import { Form } from "./Form";

interface Props {
  label: string;
  value?: string;
  onSearch: (text: string) => void;
}

/** Searches on Enter, and ends the search as soon as it is emptied. */
export function SearchBox({ label, value, onSearch }: Props) {
  return (
    <Form key={value} onSubmit={(fields) => onSearch(fields.text("search"))}>
      <input
        type="search"
        name="search"
        aria-label={label}
        placeholder={label}
        defaultValue={value}
        onInput={({ currentTarget }) => value && !currentTarget.value && onSearch("")}
      />
    </Form>
  );
}
