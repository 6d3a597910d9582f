import { type ComponentProps, type ReactElement, useId, useState } from 'react';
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

export function textOf(value: Json | undefined): string {
  return typeof value === 'object' ? JSON.stringify(value) : `${value ?? ''}`;
}

interface SuggestingInputProps extends ComponentProps<'input'> {
  names: string[];
  onPick(name: string): void;
}

/** Typing narrows the suggestions. The arrow lists them all, whatever has been typed. */
function SuggestingInput({ names, onPick, ...input }: SuggestingInputProps): ReactElement {
  const list = useId();
  const options = [...new Set(names)].map((name) => (
    <option key={name} value={name}>
      {name}
    </option>
  ));
  return (
    <span className="suggesting">
      <input autoComplete="off" spellCheck={false} list={names.length ? list : undefined} {...input} />
      <datalist id={list}>{options}</datalist>
      {names.length > 0 && (
        <select
          aria-label={`Pick ${input['aria-label']}`}
          tabIndex={-1}
          value=""
          onChange={({ target }) => onPick(target.value)}
        >
          <option hidden />
          {options}
        </select>
      )}
    </span>
  );
}

function placeholderOf({ default: usual, examples, $comment }: Schema): string | undefined {
  if (usual !== undefined) return textOf(usual);
  if ($comment === 'field') return 'field';
  return examples ? `e.g. ${textOf(examples[0])}` : $comment;
}

/** Saves as you type. Text that is no number is saved too, so that `check` can say what is wrong with it. */
export function TextInput({ label, schema, value, fields, onChange }: ControlProps): ReactElement {
  const [typed, setTyped] = useState('');
  const numeric = schema.type === 'number' || schema.type === 'integer';
  const meaning = (text: string): Json | undefined => {
    if (numeric && text.trim() && Number.isFinite(Number(text))) return Number(text);
    return text || undefined;
  };
  const examples = (schema.examples ?? []).filter((example) => example === '*');
  return (
    <SuggestingInput
      data-typing
      aria-label={label}
      className={schema.$comment === 'expression' ? 'code' : undefined}
      names={schema.$comment === 'field' ? [...examples, ...fields] : []}
      onPick={onChange}
      placeholder={placeholderOf(schema)}
      value={meaning(typed) === value ? typed : textOf(value)}
      onChange={({ target }) => {
        setTyped(target.value);
        onChange(meaning(target.value));
      }}
    />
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
  const [draft, setDraft] = useState<string>();
  const clashes = (name: string): boolean => name !== value && taken.includes(name);
  const commit = (text = draft): void => {
    const name = text?.trim();
    setDraft(undefined);
    if (name && name !== value && !clashes(name)) onCommit(name);
  };
  return (
    <>
      <SuggestingInput
        aria-label={label}
        aria-invalid={clashes(draft ?? value)}
        data-uncommitted={draft !== undefined}
        names={suggestions.filter((name) => !clashes(name))}
        onPick={commit}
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
