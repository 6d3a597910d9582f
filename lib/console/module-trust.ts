import { RequestError } from './http.ts';
import { type JsonObject, nodesOf } from './json-data.ts';

/** No scheme, no root, no way up, and nothing that is installed. */
function isBesideTheFlow(module: string): boolean {
  const steps = module.toLowerCase().split('/');
  return !/^\/|[:\\?#%]/.test(module) && !steps.includes('..') && !steps.includes('node_modules');
}

function modulesOf(definition: JsonObject): string[] {
  return nodesOf(definition).flatMap(([, { module }]) => (typeof module === 'string' ? [module] : []));
}

/**
 * Importing a module runs it, so the console imports only those that the file named without a request's help.
 * A request may still name one for later, but only a file in the flow's own folder.
 */
export class ModuleTrust {
  private readonly trusted = new Set<string>();
  private readonly requested = new Set<string>();

  /** The file as found at start, or as a text editor left it. An editor also saves back what a request wrote. */
  foundInFile(definition: JsonObject): void {
    for (const module of modulesOf(definition)) if (!this.requested.has(module)) this.trusted.add(module);
  }

  admitRequest(definition: JsonObject): void {
    for (const module of modulesOf(definition)) {
      if (this.trusted.has(module)) continue;
      if (!isBesideTheFlow(module)) {
        throw new RequestError(
          422,
          'Give a module in the flow’s folder, such as ./alerts.ts. For another, edit the file.',
        );
      }
      this.requested.add(module);
    }
  }

  allows(module: string): boolean {
    return this.trusted.has(module);
  }
}
