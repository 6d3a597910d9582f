import { type ReactElement, useId, useState } from 'react';
import type { Json } from '../../json-data.ts';
import { IconButton } from '../icons.tsx';
import type { Schema } from './schema.ts';

export interface ControlProps {
  /** The control's accessible name. */
  label: string;
  schema: Schema;
  value: Json | undefined;
  /** Field names to offer for a value, and for a map's keys. */
  fields: string[];
  keyFields?: string[];
  /** Undefined removes the setting. */
  onChange(value: Json | undefined): void;
}

const TYPED = { autoComplete: 'off', spellCheck: false };

export function textOf(value: Json | undefined): string {
  return typeof value === 'object' ? JSON.stringify(value) : `${value ?? ''}`;
}

function Suggestions({ id, names }: { id: string; names: string[] }): ReactElement {
  return (
    <datalist id={id}>
      {[...new Set(names)].map((name) => (
        <option key={name} value={name} />
      ))}
    </datalist>
  );
}

function placeholderOf({ default: usual, examples, $comment }: Schema): string | undefined {
  if (usual !== undefined) return textOf(usual);
  if ($comment === 'field') return 'field';
  return examples ? `e.g. ${textOf(examples[0])}` : $comment;
}

/** Saves as you type. Text that is no number is saved too, so that `check` can say what is wrong with it. */
export function TextInput({ label, schema, value, fields, onChange }: ControlProps): ReactElement {
  const list = useId();
  const [typed, setTyped] = useState('');
  const numeric = schema.type === 'number' || schema.type === 'integer';
  const meaning = (text: string): Json | undefined => {
    if (numeric && text.trim() && Number.isFinite(Number(text))) return Number(text);
    return text || undefined;
  };
  const examples = (schema.examples ?? []).filter((example) => example === '*');
  return (
    <>
      <input
        {...TYPED}
        data-typing
        aria-label={label}
        className={schema.$comment === 'expression' ? 'code' : undefined}
        list={schema.$comment === 'field' ? list : undefined}
        placeholder={placeholderOf(schema)}
        value={meaning(typed) === value ? typed : textOf(value)}
        onChange={({ target }) => {
          setTyped(target.value);
          onChange(meaning(target.value));
        }}
      />
      {schema.$comment === 'field' && <Suggestions id={list} names={[...examples, ...fields]} />}
    </>
  );
}

interface NameInputProps {
  label: string;
  value: string;
  placeholder?: string;
  suggestions?: string[];
  /** Names that others have. */
  taken: string[];
  onCommit(name: string): void;
}

/** A name is saved only when it is finished, since half of one may be another's. */
export function NameInput({
  label,
  value,
  placeholder,
  suggestions = [],
  taken,
  onCommit,
}: NameInputProps): ReactElement {
  const list = useId();
  const [draft, setDraft] = useState<string>();
  const clashes = (name: string): boolean => name !== value && taken.includes(name);
  const commit = (text = draft): void => {
    const name = text?.trim();
    setDraft(undefined);
    if (name && name !== value && !clashes(name)) onCommit(name);
  };
  return (
    <>
      <input
        {...TYPED}
        aria-label={label}
        aria-invalid={clashes(draft ?? value)}
        data-uncommitted={draft !== undefined}
        list={suggestions.length ? list : undefined}
        placeholder={placeholder}
        value={draft ?? value}
        onChange={({ target, nativeEvent }) => {
          const picked = ((nativeEvent as InputEvent).inputType ?? 'insertReplacementText') === 'insertReplacementText';
          if (picked && suggestions.includes(target.value)) commit(target.value);
          else setDraft(target.value);
        }}
        onBlur={() => commit()}
        onKeyDown={({ key }) => {
          if (key === 'Enter' && !clashes(draft ?? value)) commit();
          if (key === 'Escape') setDraft(undefined);
        }}
      />
      {clashes(draft ?? value) && <span className="clash bad">That name is taken.</span>}
      <Suggestions id={list} names={suggestions.filter((name) => !clashes(name))} />
    </>
  );
}

interface SelectProps {
  label: string;
  value: string;
  options: string[];
  /** The wording for no choice, if that is allowed. */
  none?: string;
  onChange(value: string | undefined): void;
}

export function Select({ label, value, options, none, onChange }: SelectProps): ReactElement {
  return (
    <select aria-label={label} value={value} onChange={({ target }) => onChange(target.value || undefined)}>
      {(none !== undefined || !value) && <option value="">{none ?? 'Choose…'}</option>}
      {[...new Set([...options, value])].filter(Boolean).map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

export function FieldChips({ label, value, fields, onChange }: ControlProps): ReactElement {
  const names = [value ?? []].flat().map(textOf);
  const change = (next: string[]): void => onChange(next.length ? next : undefined);
  return (
    <div className="chips">
      {[...new Set(names)].map((name) => (
        <span key={name} className="chip">
          <span className="path">{name}</span>
          <IconButton
            icon="close"
            label={`${label}: drop ${name}`}
            onClick={() => change(names.filter((other) => other !== name))}
          />
        </span>
      ))}
      <NameInput
        label={label}
        value=""
        placeholder="add a field"
        suggestions={fields}
        taken={names}
        onCommit={(name) => change([...names, name])}
      />
    </div>
  );
}
