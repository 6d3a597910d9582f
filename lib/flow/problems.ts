import { TidemarkError } from '../core/errors.ts';

export type SettingPath = (string | number)[];

/** One reason why a flow cannot run. */
export interface Problem {
  message: string;
  fix?: string;
  node?: string;
  /** Inside the node if there is one, such as `window.size` or `groupBy[1]`. */
  setting?: string;
  /** From the top of the flow. */
  path: SettingPath;
  file?: string;
  /** Counted from 1, as is `column`. */
  line?: number;
  column?: number;
}

export class FlowError extends TidemarkError {
  override readonly name = 'FlowError';
  constructor(readonly problems: Problem[]) {
    super(formatProblems(problems));
  }
}

const ENOUGH_PROBLEMS = 100;

/** Collects the problems of one place in a flow. */
export class Report {
  constructor(
    readonly problems: Problem[] = [],
    private readonly path: SettingPath = [],
  ) {}

  at(...steps: SettingPath): Report {
    return new Report(this.problems, [...this.path, ...steps]);
  }

  /** Past this many problems, finding fixes for more is not worth its time. */
  get isFull(): boolean {
    return this.problems.length >= ENOUGH_PROBLEMS;
  }

  /** Returns undefined, so that a check can report and give up in one statement. */
  add(message: string, fix?: string): undefined {
    const { path } = this;
    const inNode = path[0] === 'nodes' && path.length > 1;
    const setting = (inNode ? path.slice(2) : path)
      .map((step, index) => (typeof step === 'number' ? `[${step}]` : index ? `.${step}` : step))
      .join('');
    this.problems.push({
      message,
      ...(fix && { fix }),
      ...(inNode && { node: `${path[1]}` }),
      ...(setting && { setting }),
      path,
    });
  }
}

/** Control characters from a flow file must not reach a terminal. */
const printable = (text: string): string =>
  text.replace(/\p{Cc}/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

function formatProblem({ file, line, column, node, setting, message, fix }: Problem): string {
  const position = [file, line, column].filter((part) => part !== undefined).join(':');
  const subject = [node !== undefined && `node "${node}"`, setting].filter(Boolean).join(', ');
  const heading = printable([position, subject, message].filter(Boolean).join(': '));
  return fix ? `${heading}\n  ${printable(fix)}` : heading;
}

/** Each problem as `file:line:column: node "name", setting: message`, with its fix on the next line. */
export function formatProblems(problems: Problem[]): string {
  const more = problems.length > ENOUGH_PROBLEMS ? ['There are more problems.'] : [];
  return [...problems.slice(0, ENOUGH_PROBLEMS).map(formatProblem), ...more].join('\n');
}
