import { Checkbox, Field } from "../components/Dialog";
import { Markdown } from "../components/Markdown";
import { choicesOf, type Entries, initialEntry, kindOf, type Param } from "../lib/params";

const examples: Record<string, string | undefined> = {
  date: "2024-03-05",
  "date-time": "2024-03-05T06:30:00+00:00",
  time: "06:30:00",
};

function hintOf({ description, schema }: Param) {
  if (schema.description_md) return <Markdown text={schema.description_md} />;
  const bounds = [
    schema.minimum !== undefined && `at least ${schema.minimum}`,
    schema.maximum !== undefined && `at most ${schema.maximum}`,
  ];
  return [description, bounds.filter(Boolean).join(", ")].filter(Boolean).join(" · ");
}

function ParamField({ param, entry, onChange }: { param: Param; entry: string; onChange: (entry: string) => void }) {
  const { name, schema } = param;
  const kind = kindOf(param);
  const label = schema.title ?? name;
  if (kind === "switch") {
    return (
      <div className="field">
        <Checkbox
          label={label}
          checked={entry === "true"}
          onChange={({ target }) => onChange(String(target.checked))}
        />
        <div className="hint">{hintOf(param)}</div>
      </div>
    );
  }
  const bound = { value: entry, onChange: ({ target }: { target: { value: string } }) => onChange(target.value) };
  const shown = (choice: string) => {
    const text = choice.startsWith('"') ? (JSON.parse(choice) as string) : choice;
    return new Map(Object.entries(schema.values_display ?? {})).get(text) ?? text;
  };
  return (
    <Field label={label} hint={hintOf(param)}>
      {kind === "choice" ? (
        <select {...bound}>
          {[...new Set([...choicesOf(param), initialEntry(param)])].map((choice) => (
            <option key={choice} value={choice}>
              {shown(choice)}
            </option>
          ))}
        </select>
      ) : kind === "json" || schema.format === "multiline" || initialEntry(param).includes("\n") ? (
        <textarea
          className="mono"
          rows={Math.min(8, entry.split("\n").length + 1)}
          spellCheck={false}
          placeholder={kind === "json" ? "JSON" : undefined}
          {...bound}
        />
      ) : (
        <input
          type={schema.format === "date" ? "date" : "text"}
          inputMode={kind === "number" ? "decimal" : undefined}
          placeholder={examples[schema.format ?? ""]}
          {...bound}
        />
      )}
    </Field>
  );
}

export function ParamFields({
  params,
  entries,
  onChange,
}: {
  params: Param[];
  entries: Entries;
  onChange: (entries: Entries) => void;
}) {
  return params.map((param) => (
    <ParamField
      key={param.name}
      param={param}
      entry={entries.get(param.name) ?? initialEntry(param)}
      onChange={(entry) => onChange(new Map(entries).set(param.name, entry))}
    />
  ));
}
