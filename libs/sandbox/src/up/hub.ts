export interface LocalApi {
  readonly url: string;
  readonly needsToken: boolean;
}

/** The hub that `flotilla up` runs its fleet on. */
export interface LocalHub {
  /** The path of its kubeconfig. */
  readonly kubeconfig: string;
  /** Waits until there is something to show, and returns what to tell the user. */
  describe(api: LocalApi, signal: AbortSignal): Promise<string>;
}

/** Quotes a word for a command that the user will paste into a shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
