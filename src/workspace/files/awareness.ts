import { fingerprint } from "./buffer-history.ts";
import type { Target } from "./disk.ts";

interface Known {
  target: Target;
  /** The version that the model believes in. */
  seen: string;
  /** Only for a file that the model changed. Undefined stands for no file. */
  edited?: { original: string | undefined; lastTold: string | undefined };
}

/** What one model context knows of the files that it has touched, by real path. */
export class Awareness {
  readonly #known = new Map<string, Known>();

  touched(): Target[] {
    return [...this.#known.values()].map(({ target }) => target);
  }

  edited(): Target[] {
    return [...this.#known.values()].flatMap(({ target, edited }) => (edited ? [target] : []));
  }

  saw(target: Target, text: string): void {
    const seen = fingerprint(text);
    const edited = this.#known.get(target.real)?.edited;
    this.#known.set(target.real, { target, seen, edited: edited && { ...edited, lastTold: seen } });
  }

  knows(target: Target): boolean {
    return this.#known.has(target.real);
  }

  /** Whether the model has seen another version of the file, and not this one. */
  isOutdated(target: Target, text: string): boolean {
    const seen = this.#known.get(target.real)?.seen;
    return seen !== undefined && seen !== fingerprint(text);
  }

  /** `understood` is false when the file holds changes that the model has not been shown. */
  wrote(target: Target, before: string | undefined, after: string, understood: boolean): void {
    const known = this.#known.get(target.real);
    const lastTold = fingerprint(after);
    const previous = before === undefined ? undefined : fingerprint(before);
    const original = known?.edited && known.edited.lastTold === previous ? known.edited.original : previous;
    this.#known.set(target.real, { target, seen: understood ? lastTold : "", edited: { original, lastTold } });
  }

  /** What the model saw may have gone with the turns, so it must read a file again before it overwrites it. */
  rewound(changed: ReadonlySet<string>): void {
    for (const [real, { target, edited }] of this.#known)
      this.#known.set(real, { target, seen: "", edited: changed.has(real) ? undefined : edited });
  }

  /** A sentence, if the file is not as the model left it and the model has not been told. */
  news(target: Target, text: string | undefined): string | undefined {
    const edited = this.#known.get(target.real)?.edited;
    const now = text === undefined ? undefined : fingerprint(text);
    if (!edited || edited.lastTold === now) return undefined;
    edited.lastTold = now;
    if (now === undefined) return `${target.name} was deleted or moved after you wrote it.`;
    if (now === edited.original) return `Your edits to ${target.name} were reverted.`;
    return `${target.name} has changed since you edited it; read it again before relying on it.`;
  }
}
