import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { inspectFlow } from '../flow/compile.ts';
import type { Program } from '../flow/plan.ts';
import type { FlowView } from './api.ts';
import { nodeViews, problemView, runnablePart } from './findings.ts';
import type { FlowFile, Revision } from './flow-file.ts';
import { nodesOf } from './json-data.ts';
import { Preview } from './preview.ts';
import { ProcessCode, type Processes } from './process-code.ts';
import { fieldsIn, type Samples } from './samples.ts';

interface Analysis extends Pick<FlowView, 'previewVersion' | 'problems' | 'nodes' | 'samples'> {
  program?: Program;
  previewProgram?: Program;
}

/** What follows from the flow's file, its modules and the samples. It is worked out again only when one changes. */
export class Workspace {
  private readonly processes: ProcessCode;
  private analysed: { key: string; analysis: Promise<Analysis> } | undefined;
  private previewed: { key: string; preview: Preview } | undefined;

  constructor(
    readonly file: FlowFile,
    readonly samples: Samples,
  ) {
    this.processes = new ProcessCode(file.path, file.trust);
  }

  /** The answer to a save describes what was saved, so that a further edit cannot pass for one of a newer file. */
  async view(revision: Revision = this.file.current()): Promise<FlowView> {
    const { id, bytes, definition, locked } = revision;
    const { path, canUndo, canRedo } = this.file;
    const { previewVersion, problems, nodes, samples } = await this.analysis(revision);
    const file = { revision: id, path: resolve(path), exists: Boolean(bytes), locked, canUndo, canRedo };
    return { ...file, definition, previewVersion, problems, nodes, samples };
  }

  /** The whole flow, or why it cannot run. */
  async program(): Promise<Program | string> {
    const { program, nodes } = await this.analysis(this.file.current());
    const broken = nodes.filter(({ state }) => state !== 'valid').map(({ name }) => name);
    return program ?? `The flow cannot run yet. Finish ${broken.join(', ') || 'it'} in Design.`;
  }

  async preview(replay: boolean): Promise<Preview> {
    const { previewVersion, previewProgram } = await this.analysis(this.file.current());
    const key = `${previewVersion} ${replay}`;
    if (this.previewed?.key !== key) {
      this.stop();
      this.previewed = { key, preview: new Preview(previewProgram, this.samples, replay) };
    }
    const { preview } = this.previewed;
    await preview.done;
    return preview;
  }

  stop(): void {
    this.previewed?.preview.abandon();
  }

  private analysis(revision: Revision): Promise<Analysis> {
    if (!revision.problems.length) this.samples.follow(revision.definition);
    const processes = this.processes.of(revision.definition);
    const key = `${revision.id} ${this.samples.version} ${processes.version}`;
    if (this.analysed?.key !== key) this.analysed = { key, analysis: this.analyse(revision, processes) };
    return this.analysed.analysis;
  }

  private async analyse({ definition, problems: unreadable }: Revision, processes: Processes): Promise<Analysis> {
    const samples: Analysis['samples'] = [];
    const sourceFields = new Map<string, string[]>();
    const previewProgram = runnablePart(definition, processes, (source) => Boolean(this.samples.of(source)));
    const previewInputs = JSON.stringify([previewProgram?.plan, this.samples.version, processes.version]);
    for (const [source, settings] of nodesOf(definition)) {
      const sample = this.samples.of(source);
      if (!sample || settings.type !== 'source') continue;
      samples.push({ source, name: sample.name });
      sourceFields.set(source, await fieldsIn(sample, settings));
    }
    const inspection = inspectFlow(definition, { sourceFields: Object.fromEntries(sourceFields) });
    const { plan } = inspection;
    const problems = [...inspection.problems, ...processes.problems];
    // An empty canvas has its own words for having no nodes.
    const general = problems.filter(({ node, path }) => !node && (path[0] !== 'nodes' || nodesOf(definition).length));
    return {
      previewVersion: createHash('sha256').update(previewInputs).digest('hex'),
      problems: (unreadable.length ? unreadable : general).map(problemView),
      nodes: nodeViews(definition, { ...inspection, problems }, sourceFields),
      samples,
      program: plan && !problems.length ? { plan, processes: processes.code } : undefined,
      previewProgram,
    };
  }
}
