import { stripVTControlCharacters } from "node:util";
import { isTerminal, paintState } from "./colour.ts";
import { oneLine } from "./text.ts";

export interface ProgressRow {
  readonly label: string;
  readonly state: string;
  readonly message?: string;
}

/** The progress of one app. */
export interface ProgressView {
  readonly headline: string;
  readonly rows?: readonly ProgressRow[];
}

export interface Progress {
  show(app: string, view: ProgressView): void;
  /** Leaves the last state on the screen. */
  finish(): void;
}

export function createProgress(stream: NodeJS.WriteStream): Progress {
  return isTerminal(stream) ? new LiveProgress(stream) : new LineProgress(stream);
}

/** One line for each change, for logs. */
class LineProgress implements Progress {
  readonly #said = new Map<string, Set<string>>();

  constructor(private readonly stream: NodeJS.WriteStream) {}

  show(app: string, { headline, rows = [] }: ProgressView): void {
    const texts = rows.map(
      ({ label, state, message }) => `${label} ${state}${message ? `: ${message}` : ""}`,
    );
    const lines = [...texts, headline].map((text) => `${app}: ${oneLine(text)}\n`);
    const said = this.#said.get(app);
    this.#said.set(app, new Set(lines));
    this.stream.write(lines.filter((line) => !said?.has(line)).join(""));
  }

  finish(): void {}
}

const FRAME_MS = 80;

/** A block of lines that is redrawn in place. */
class LiveProgress implements Progress {
  readonly #views = new Map<string, ProgressView>();
  #drawnLines = 0;
  #frame: NodeJS.Timeout | undefined;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  show(app: string, view: ProgressView): void {
    this.#views.set(app, view);
    this.#frame ??= setTimeout(() => this.#draw(this.#fitted()), FRAME_MS);
  }

  finish(): void {
    this.#draw(this.#lines());
    this.#drawnLines = 0;
  }

  #lines(): string[] {
    return [...this.#views].flatMap(([app, { headline, rows = [] }]) => {
      const labelWidth = Math.max(0, ...rows.map(({ label }) => label.length));
      const stateWidth = Math.max(0, ...rows.map(({ state }) => state.length));
      const lines = rows.map(({ label, state, message = "" }) => {
        const padding = " ".repeat(stateWidth - state.length);
        return `  ${oneLine(label).padEnd(labelWidth)}  ${paintState(oneLine(state))}${padding}  ${oneLine(message)}`;
      });
      return [
        ...lines.map((line) => line.trimEnd()),
        `${app}: ${oneLine(headline).replace(/^\w+/, paintState)}`,
      ];
    });
  }

  /** The cursor cannot go back over a line that has wrapped or scrolled away. */
  #fitted(): string[] {
    const width = (this.stream.columns || 80) - 1;
    const height = Math.max(2, (this.stream.rows || 24) - 2);
    const lines = this.#lines();
    const visible =
      lines.length > height ? [`  (${lines.length - height + 1} more)`, ...lines.slice(1 - height)] : lines;
    return visible.map((line) => {
      const plain = stripVTControlCharacters(line);
      return plain.length > width ? `${plain.slice(0, width - 1)}…` : line;
    });
  }

  #draw(lines: readonly string[]): void {
    clearTimeout(this.#frame);
    this.#frame = undefined;
    const erase = this.#drawnLines > 0 ? `\x1b[${this.#drawnLines}F\x1b[J` : "";
    this.stream.write(erase + lines.map((line) => `${line}\n`).join(""));
    this.#drawnLines = lines.length;
  }
}
