/** Controls, line separators, and the marks that make a terminal draw text in another order. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** One line of text that cannot steer a terminal. The escapes are JSON's, so JSON stays JSON. */
export function printable(text: string): string {
  return text.replace(
    UNPRINTABLE,
    (character) => SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

function printableLines(text: string): string {
  return `${text.split('\n').map(printable).join('\n')}\n`;
}

/** Prints a command's answer on standard output. */
export function say(text: string): void {
  process.stdout.write(printableLines(text));
}

/** Prints a summary, warning or error on standard error, where it stays out of pipes. */
export function note(text: string): void {
  process.stderr.write(printableLines(text));
}

/** "1 event", "12,000 events". */
export function counted(count: number, noun: string): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${count === 1 ? '' : 's'}`;
}
