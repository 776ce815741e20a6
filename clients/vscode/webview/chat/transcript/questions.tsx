import type * as p from "hostler-client/protocol";

export interface Choice {
  picked: string[];
  typed: string;
}

export function answerOf({ picked, typed }: Choice = { picked: [], typed: "" }): string[] {
  return typed.trim() ? [...picked, typed.trim()] : picked;
}

interface Props {
  question: p.Question;
  /** Unique on the page. */
  name: string;
  choice?: Choice;
  onChange: (choice: Choice) => void;
}

export function QuestionField({
  question,
  name,
  choice: { picked, typed } = { picked: [], typed: "" },
  onChange,
}: Props) {
  const { text, options, multiple } = question;
  const pick = (label: string) => {
    if (!multiple) return onChange({ picked: [label], typed: "" });
    onChange({ picked: picked.includes(label) ? picked.filter((each) => each !== label) : [...picked, label], typed });
  };
  return (
    <fieldset class="question">
      <legend>{text}</legend>
      {options.map(({ label, description }) => (
        <label class="option">
          <input
            type={multiple ? "checkbox" : "radio"}
            name={name}
            checked={picked.includes(label)}
            onChange={() => pick(label)}
          />
          <span>
            {label} {description && <span class="muted">{description}</span>}
          </span>
        </label>
      ))}
      <input
        type="text"
        aria-label="Your own answer"
        placeholder={options.length ? "Or type your own answer" : "Your answer"}
        value={typed}
        onInput={({ currentTarget }) => onChange({ picked: multiple ? picked : [], typed: currentTarget.value })}
      />
    </fieldset>
  );
}
