import { useSession } from "../shell/session";
import { Choice, Choices } from "./Form";

interface Props {
  value: string;
  disabled?: boolean;
  onChange: (window: string) => void;
}

export function WindowChoice({ value, disabled, onChange }: Props) {
  const { catalog } = useSession();
  return (
    <Choices label="Completion window">
      {catalog.windows.map(({ name, tier }) => (
        <Choice
          key={name}
          type="radio"
          name="window"
          disabled={disabled}
          checked={name === value}
          onChange={() => onChange(name)}
          label={
            <>
              <b>{name}</b> <span class="muted">{tier}</span>
            </>
          }
        />
      ))}
    </Choices>
  );
}
