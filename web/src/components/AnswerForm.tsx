import { api } from "../api/client";
import { useAction } from "../api/hooks";
import type { Question } from "../api/types";
import {
  type AnswerField,
  formAsJson,
  jsonAsForm,
  parseTyped,
  readAnswer,
  shapeOf,
  type Typed,
  typedIn,
} from "../lib/answers";
import { useDraft } from "../lib/drafts";
import { asText } from "../lib/json";
import { path } from "../lib/location";
import { Button } from "./Button";
import { Choice, Choices, Field, Form, Labelled } from "./Form";
import { Problem, StorageFull } from "./States";
import { Tabs } from "./Tabs";
import { toast } from "./Toast";
import { Members, TextBlock } from "./Text";
import { Time } from "./Values";

type Mode = "form" | "json";

interface Answer {
  mode: Mode;
  typed: Typed;
  json: string;
  /** Where the last change was made. Only that is carried over, so switching to and fro alters nothing. */
  changedIn?: Mode;
}

const jsonField: AnswerField = {
  name: "Answer",
  label: "Answer",
  kind: "json",
  options: [],
  empty: "refused",
};

const optionInWords = (option: unknown) =>
  typeof option === "boolean" ? (option ? "Yes" : "No") : asText(option);

interface InputProps {
  field: AnswerField;
  text: string;
  onChange: (text: string) => void;
}

function Input({ field: { name, kind, options, empty, hint, ...field }, text, onChange }: InputProps) {
  const required = empty === "refused";
  const label = field.label + (empty === "absent" || empty === "null" ? " (optional)" : "");
  if (kind === "choice") {
    const choices = options.map((option) => ({
      value: JSON.stringify(option),
      words: optionInWords(option),
    }));
    if (!required) choices.push({ value: "", words: "No answer" });
    return (
      <Choices label={label} hint={hint}>
        {choices.map(({ value, words }) => (
          <Choice
            key={value}
            type="radio"
            name={name}
            required={required}
            label={words}
            checked={value === text}
            onChange={() => onChange(value)}
          />
        ))}
      </Choices>
    );
  }
  const input = {
    required,
    value: text,
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
  if (kind === "number") return <Field label={label} hint={hint} inputMode="decimal" {...input} />;
  return (
    <Labelled label={kind === "json" ? `${label}, as JSON` : label} hint={hint}>
      <textarea rows={3} class={kind === "json" ? "mono" : undefined} {...input} />
    </Labelled>
  );
}

/** What a parked step asks, and a form made from its output schema. The server judges the answer. */
export function AnswerForm({ question }: { question: Question }) {
  const shape = shapeOf(question.output_schema ?? { type: "string" });
  const draft = useDraft<Answer>(sessionStorage, `otium.answer ${question.run_id} ${question.node_key}`);
  const answer = draft.value ?? { mode: "form", typed: {}, json: "" };
  const { mode, typed, json, changedIn } = answer;
  const { run, pending, error } = useAction();

  const change = (part: Partial<Answer>) => draft.set({ ...answer, ...part, changedIn: mode });
  const switchTo = (next: Mode) =>
    draft.set({
      mode: next,
      typed: (changedIn === "json" && jsonAsForm(shape, json)) || typed,
      json: changedIn === "form" ? formAsJson(shape, typed) : json,
    });
  const send = async () => {
    const output = mode === "form" ? readAnswer(shape, typed) : parseTyped(jsonField.name, json);
    await api.post(path`/runs/${question.run_id}/nodes/${question.node_key}/resume`, { output });
    draft.set(undefined);
    toast("Answer accepted");
  };

  return (
    <div class="halves">
      <Members label="Request" value={question.request} />
      <Form onSubmit={() => run(send)}>
        {mode === "form" ? (
          shape.fields.map((field) => (
            <Input
              key={field.name}
              field={field}
              text={typedIn(typed, field.name)}
              onChange={(text) => change({ typed: { ...typed, [field.name]: text } })}
            />
          ))
        ) : (
          <Input field={jsonField} text={json} onChange={(text) => change({ json: text })} />
        )}
        {mode === "json" && question.output_schema && (
          <TextBlock label="Schema" value={question.output_schema} />
        )}
        {draft.isUnstored && <StorageFull />}
        <Problem error={error} />
        <div class="row">
          <Button type="submit" look="primary" busy={pending}>
            Send answer
          </Button>
          <span class="muted grow">
            {question.timeout_at && (
              <>
                Times out <Time at={question.timeout_at} />
              </>
            )}
          </span>
          <Tabs
            label="Way to answer"
            value={mode}
            onChange={switchTo}
            options={[
              { value: "form", label: "Form" },
              { value: "json", label: "JSON" },
            ]}
          />
        </div>
      </Form>
    </div>
  );
}
