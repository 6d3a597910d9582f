import type { ReactElement, ReactNode } from 'react';
import type { FlowView, NodeView, ProblemView } from '../../api.ts';
import { asObject, inputsOf, type Json, type JsonObject, nodesOf } from '../../json-data.ts';
import { StateBadge } from '../design/node-card.tsx';
import { connect, portsOf, withKey, withNode } from '../edits.ts';
import type { FlowStore } from '../flow-store.ts';
import { Icon } from '../icons.tsx';
import { Control, More } from './controls.tsx';
import { type ControlProps, NameInput, Select, textOf } from './inputs.tsx';
import { nodeSchemas, type Schema } from './schema.ts';

/** Optional settings that are shown without being asked for. */
const PROMINENT = ['window', 'groupBy', 'kind', 'format', 'rename', 'remove'];

interface FormProps {
  schema: Schema;
  flow: JsonObject;
  view: FlowView;
  edit: FlowStore['edit'];
}

interface NodeFormProps extends FormProps {
  name: string;
  onRename(name: string): void;
  onRemove(): void;
}

function Problems({ problems, state }: { problems: ProblemView[]; state?: NodeView['state'] }): ReactElement {
  return (
    <div aria-live="polite">
      {problems.map(({ message }) => (
        <p key={message} className={state === 'unconfigured' ? 'problem warning' : 'problem bad'}>
          {message}
        </p>
      ))}
    </div>
  );
}

function Setting({ schema: { title, description }, children }: { schema: Schema; children: ReactNode }): ReactElement {
  return (
    <div className="setting">
      <h3>{title}</h3>
      {description && <p className="faint">{description}</p>}
      {children}
    </div>
  );
}

function WindowControl({ reusable, ...props }: ControlProps & { reusable: Json | undefined }): ReactElement {
  const reused = reusable !== undefined && props.value === undefined;
  return (
    <>
      {reusable !== undefined && (
        <label className="check">
          <input
            type="checkbox"
            role="switch"
            aria-checked={reused}
            checked={reused}
            onChange={() => props.onChange(reused ? reusable : undefined)}
          />
          Reuse the window of the node before
        </label>
      )}
      <fieldset disabled={reused}>
        <Control {...props} value={props.value ?? reusable} />
      </fieldset>
    </>
  );
}

/** Field names to offer for a setting. */
function fieldsFor(key: string, settings: JsonObject, node?: NodeView): Pick<ControlProps, 'fields' | 'keyFields'> {
  const { inputFields = [], ownFields = [] } = node ?? {};
  const renames = new Map(Object.entries(asObject(settings.rename)));
  if (key === 'rename') return { fields: ownFields };
  if (key === 'remove') return { fields: ownFields.map((field) => textOf(renames.get(field) ?? field)) };
  return { fields: inputFields.at(-1) ?? [], keyFields: inputFields[0] };
}

export function NodeForm({ schema, flow, view, edit, name, onRename, onRemove }: NodeFormProps): ReactElement {
  const settings = asObject(asObject(flow.nodes)[name]);
  const node = view.nodes.find((candidate) => candidate.name === name);
  const {
    title = 'Node',
    description,
    properties = {},
    required = [],
  } = nodeSchemas(schema).get(`${settings.type}`) ?? {};
  const others = nodesOf(flow).flatMap(([other]) => (other === name ? [] : other));
  const keys = Object.keys(properties).filter((key) => key !== 'type');
  const rare = keys.filter((key) => !required.includes(key) && !PROMINENT.includes(key));
  const unknown = Object.keys(settings).filter((key) => key !== 'type' && !keys.includes(key));
  const set = (key: string, value: Json | undefined): void =>
    edit((old) => withNode(old, name, withKey(asObject(asObject(old.nodes)[name]), key, value)));
  const problems = (about: (key: string) => boolean): ReactElement => (
    <Problems state={node?.state} problems={node?.problems.filter(({ path }) => about(`${path[0]}`)) ?? []} />
  );

  const control = (key: string): ReactNode => {
    const props: ControlProps = {
      label: properties[key].title ?? key,
      schema: properties[key],
      value: settings[key],
      ...fieldsFor(key, settings, node),
      onChange: (value) => set(key, value),
    };
    if (key === 'window') return <WindowControl {...props} reusable={node?.reusableWindow} />;
    if (key !== 'from') return <Control {...props} />;
    return (portsOf(settings.type) === 2 ? ['Left', 'Right'] : ['From']).map((label, port) => (
      <Select
        key={label}
        label={label}
        value={inputsOf(settings)[port] ?? ''}
        options={others}
        none="not connected"
        onChange={(input) => edit((old) => connect(old, name, port, input))}
      />
    ));
  };

  const setting = (key: string): ReactElement => (
    <Setting key={key} schema={key === 'window' ? { title: properties[key].title } : properties[key]}>
      {control(key)}
      {problems((about) => about === key)}
    </Setting>
  );

  return (
    <fieldset disabled={Boolean(view.locked)}>
      <header>
        <Icon name={`${settings.type}`} />
        <h2>{title}</h2>
        {node && <StateBadge state={node.state} />}
        <p className="faint">{description}</p>
      </header>
      <Setting schema={{ title: 'Name' }}>
        <NameInput label="Name" value={name} taken={others} onCommit={onRename} />
        {problems((about) => !keys.includes(about))}
        {unknown.map((key) => (
          <button key={key} type="button" onClick={() => set(key, undefined)}>
            Remove “{key}”
          </button>
        ))}
      </Setting>
      {keys.filter((key) => !rare.includes(key)).map(setting)}
      <More
        summary="More settings"
        open={rare.some((key) => key in settings || node?.problems.some(({ path }) => path[0] === key))}
      >
        {rare.map(setting)}
      </More>
      <button type="button" className="bad" onClick={onRemove}>
        Delete node
      </button>
    </fieldset>
  );
}

export function FlowForm({ schema: { properties = {} }, flow, view, edit }: FormProps): ReactElement {
  return (
    <fieldset disabled={Boolean(view.locked)}>
      <header>
        <h2>Flow</h2>
        <p className="faint">Select a node to see its settings and its rows.</p>
      </header>
      {['name', 'version'].map((key) => (
        <Setting key={key} schema={properties[key]}>
          <Control
            label={`Flow ${key}`}
            schema={properties[key]}
            value={flow[key]}
            fields={[]}
            onChange={(value) => edit((old) => withKey(old, key, value))}
          />
        </Setting>
      ))}
    </fieldset>
  );
}
