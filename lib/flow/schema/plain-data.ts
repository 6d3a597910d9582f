import type { Row, Value } from '../../core/values.ts';
import { FLOW_LIMITS } from '../limits.ts';
import type { Report } from '../problems.ts';

/** A copy of a definition without its undefined settings, if it is plain data within the limits. */
export function plainData(definition: unknown, report: Report): Value | undefined {
  const before = report.problems.length;
  let values = 0;
  let characters = 0;
  const tooLarge = (): boolean => values > FLOW_LIMITS.values || characters > FLOW_LIMITS.characters;

  function copy(data: unknown, place: Report, depth: number): Value {
    values++;
    if (typeof data === 'string') characters += data.length;
    if (tooLarge() || report.problems.length > before || data === null || data === undefined) return null;
    if (typeof data === 'string' || typeof data === 'boolean' || Number.isFinite(data)) return data as Value;
    if (depth > FLOW_LIMITS.nesting) return place.add(`is nested over ${FLOW_LIMITS.nesting} levels deep`) ?? null;
    if (Array.isArray(data)) return Array.from(data, (item, index) => copy(item, place.at(index), depth + 1));
    if (Object.prototype.toString.call(data) !== '[object Object]') {
      const fix = typeof data === 'function' ? 'Write an expression as text, or use a process node.' : undefined;
      return place.add('must be text, a finite number, true, false, a list or a map', fix) ?? null;
    }
    const row: Row = {};
    for (const [name, item] of Object.entries(data)) {
      characters += name.length;
      if (name === '__proto__') place.at(name).add('is a reserved name', 'Choose another.');
      else if (item !== undefined) row[name] = copy(item, place.at(name), depth + 1);
    }
    return row;
  }

  const copied = copy(definition, report, 0);
  if (tooLarge()) {
    report.add(`the flow has over ${FLOW_LIMITS.values} values or ${FLOW_LIMITS.characters} characters`, 'Split it.');
  }
  return report.problems.length > before ? undefined : copied;
}
