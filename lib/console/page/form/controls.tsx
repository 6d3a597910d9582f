import type { ReactElement, ReactNode } from 'react';
import { asObject, isObject, type Json, type JsonObject } from '../../json-data.ts';
import { freeName, withKey, withKeyRenamed } from '../edits.ts';
import { Icon, IconButton } from '../icons.tsx';
import { type ControlProps, FieldChips, NameInput, Select, TextInput, textOf } from './inputs.tsx';
import { choiceKeys, type Schema, startOf, variantOf, variantsOf } from './schema.ts';

/** Optional settings that are shown without being asked for. */
const PROMINENT = ['outOfOrderness'];

const orNothing = (object: JsonObject): Json | undefined => (Object.keys(object).length ? object : undefined);

function AddButton({ label, onClick }: { label: string; onClick(): void }): ReactElement {
  return (
    <button type="button" className="quiet add" aria-label={`Add to ${label}`} onClick={onClick}>
      <Icon name="add" /> Add
    </button>
  );
}

export function More({
  summary,
  open,
  children,
}: {
  summary: string;
  open: boolean;
  children: ReactNode;
}): ReactElement {
  return (
    // Opened but never closed by an edit, so that clearing a field does not take it away.
    <details ref={(details) => void (open && details?.setAttribute('open', ''))}>
      <summary>{summary}</summary>
      {children}
    </details>
  );
}

/** One function or direction, and its field. */
function Choice({ label, schema, value, fields, onChange }: ControlProps): ReactElement {
  const { properties = {} } = schema;
  const object = asObject(value);
  const keys = choiceKeys(schema);
  const chosen = keys.find((key) => Object.hasOwn(object, key)) ?? keys[0];
  // A further setting, such as a percentile's rank, follows the key that it belongs to.
  const extra = Object.keys(properties).find((key, i, all) => !keys.includes(key) && all[i - 1] === chosen);
  const field = object[chosen] ?? '';
  return (
    <>
      <Select
        label={`${label} kind`}
        value={chosen}
        options={keys}
        onChange={(key = chosen) => onChange({ [key]: field === '*' ? '' : field })}
      />
      <TextInput
        label={`${label} field`}
        schema={properties[chosen]}
        value={field}
        fields={fields}
        onChange={(next = '') => onChange({ ...object, [chosen]: next })}
      />
      {extra && (
        <TextInput
          label={`${label} ${extra}`}
          schema={properties[extra]}
          value={object[extra]}
          fields={fields}
          onChange={(next) => onChange(withKey(object, extra, next))}
        />
      )}
    </>
  );
}

function List({ label, schema: { items = {} }, value, fields, onChange }: ControlProps): ReactElement {
  const list = [value ?? []].flat() as Json[];
  return (
    <>
      {list.map((item, i) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: entries have no identity but their place
        <div key={i} className="entry">
          <Control
            label={`${label} ${i + 1}`}
            schema={items}
            value={item}
            fields={fields}
            onChange={(next = '') => onChange(list.with(i, next))}
          />
          <IconButton
            icon="close"
            label={`${label}: drop ${i + 1}`}
            onClick={() => onChange(list.length > 1 ? list.toSpliced(i, 1) : undefined)}
          />
        </div>
      ))}
      <AddButton label={label} onClick={() => onChange([...list, startOf(items)])} />
    </>
  );
}

function Entries({ label, schema, value, fields, keyFields = fields, onChange }: ControlProps): ReactElement {
  const { additionalProperties: entry = {}, propertyNames } = schema;
  const object = asObject(value);
  const names = Object.keys(object);
  const namesFields = propertyNames?.$comment === 'field' || entry.enum;
  const suggestions = namesFields ? keyFields : [];
  const newName =
    suggestions.find((name) => !names.includes(name)) ?? freeName(object, namesFields ? 'field' : 'value');
  return (
    <>
      {names.map((name, i) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: an entry keeps the focus while its name changes
        <div key={i} className="entry">
          <NameInput
            label={`${label} ${i + 1} name`}
            value={name}
            suggestions={suggestions}
            taken={names}
            onCommit={(to) => onChange(withKeyRenamed(object, name, to))}
          />
          <Control
            label={`${label} ${i + 1}`}
            schema={entry}
            value={object[name]}
            fields={fields}
            onChange={(next = '') => onChange(withKey(object, name, next))}
          />
          <IconButton
            icon="close"
            label={`${label}: drop ${name}`}
            onClick={() => onChange(orNothing(withKey(object, name, undefined)))}
          />
        </div>
      ))}
      <AddButton label={label} onClick={() => onChange(withKey(object, newName, startOf(entry)))} />
    </>
  );
}

function Group({ schema: { properties = {}, required }, value, fields, onChange }: ControlProps): ReactElement {
  const object = asObject(value);
  const keys = Object.keys(properties).filter((key) => !properties[key].const);
  const rare = required ? keys.filter((key) => !required.includes(key) && !PROMINENT.includes(key)) : [];
  const row = (key: string): ReactElement => (
    <div key={key} className="pair" title={properties[key].description}>
      <span>{properties[key].title}</span>
      <Control
        label={properties[key].title ?? key}
        schema={properties[key]}
        value={object[key]}
        fields={fields}
        onChange={(next) => onChange(orNothing(withKey(object, key, next)))}
      />
    </div>
  );
  return (
    <>
      {keys.filter((key) => !rare.includes(key)).map(row)}
      {rare.length > 0 && (
        <More summary="More" open={rare.some((key) => Object.hasOwn(object, key))}>
          {rare.map(row)}
        </More>
      )}
    </>
  );
}

function Union(props: ControlProps): ReactElement {
  const { label, schema, value, onChange } = props;
  const variants = variantsOf(schema);
  const current = variantOf(variants, value) ?? (value === undefined ? variants[0] : undefined);
  const choose = (id: string | undefined): void => {
    const next = variants.find((variant) => variant.id === id);
    if (!next) return;
    const shared = Object.entries(asObject(value)).filter(([key]) => next.schema.properties?.[key]);
    onChange(isObject(next.start) ? { ...Object.fromEntries(shared), ...next.start } : next.start);
  };
  const start = current?.start;
  return (
    <>
      <Select label={label} value={current?.id ?? ''} options={variants.map(({ id }) => id)} onChange={choose} />
      {current && isObject(start) && (
        <Group {...props} schema={current.schema} onChange={(next) => onChange({ ...start, ...asObject(next) })} />
      )}
    </>
  );
}

function choicesOf({ type, enum: options }: Schema): string[] | undefined {
  return type === 'boolean' ? ['true', 'false'] : options;
}

/** The control for any setting, chosen by its schema. */
export function Control(props: ControlProps): ReactElement {
  const { label, schema, value, onChange } = props;
  const options = choicesOf(schema);
  if (options) {
    const none = schema.title && (schema.default === undefined ? 'default' : `default (${schema.default})`);
    const parse = (text?: string): Json | undefined => (text && schema.type === 'boolean' ? text === 'true' : text);
    return (
      <Select
        label={label}
        value={textOf(value)}
        options={options}
        none={none}
        onChange={(text) => onChange(parse(text))}
      />
    );
  }
  if (schema.$comment) return <TextInput {...props} />;
  if (schema.oneOf || schema.anyOf) return <Union {...props} />;
  if (schema.items) return schema.items.$comment === 'field' ? <FieldChips {...props} /> : <List {...props} />;
  if (schema.properties) return choiceKeys(schema).length ? <Choice {...props} /> : <Group {...props} />;
  return schema.additionalProperties ? <Entries {...props} /> : <TextInput {...props} />;
}
