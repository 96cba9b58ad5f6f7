import { formatBytes, isRecord } from "@flotilla/proto";
import { RepoError } from "@flotilla/runtime";
import { readYamlDocuments, YamlError } from "@flotilla/yaml";

const [OPEN, COMMA, CLOSE] = [Buffer.from("["), Buffer.from(","), Buffer.from("]")];

/** Collects manifests as the bytes of their JSON, so that only one document at a time is on the heap. */
export class ManifestList {
  readonly #items: Buffer[] = [];
  #length = 0;

  constructor(private readonly maxBytes: number) {}

  get count(): number {
    return this.#items.length;
  }

  /** Adds an object, or the items of a list. `place` names its file and line in errors. */
  add(value: unknown, place: string): void {
    const object = requireKind(value, place);
    if (Array.isArray(object.items)) {
      const implied = { apiVersion: object.apiVersion, kind: object.kind.replace(/List$/, "") };
      for (const item of object.items) {
        const bare = isRecord(item) && !item.kind && !item.apiVersion;
        this.#push(requireKind(bare ? { ...item, ...implied } : item, place), place);
      }
    } else if (object.items !== null || "spec" in object || "status" in object) this.#push(object, place);
  }

  /** Adds every document of a tool's output. Helm's `# Source:` comments say where a fault lies. */
  addStream(text: string, tool: string): void {
    let line = 1;
    try {
      // Argo CD drops the output's last newline, which shortens a final block that keeps its blank lines.
      for (const document of readYamlDocuments(text.replace(/\n$/, ""), `the output of ${tool}`)) {
        line = document.line;
        this.add(document.value, `the output of ${tool}:${line}`);
      }
    } catch (error) {
      const failure = asRepoError(error);
      const before = text.split("\n", (error instanceof YamlError && error.line) || line);
      const template = before.findLast((one) => one.startsWith("# Source: "))?.slice(10);
      throw template ? new RepoError(failure.code, `${template}: ${failure.message}`) : failure;
    }
  }

  toBuffer(): Buffer {
    return Buffer.concat([OPEN, ...this.#items.flatMap((item) => [COMMA, item]).slice(1), CLOSE]);
  }

  #push(object: Record<string, unknown>, place: string): void {
    object.metadata ??= {};
    const fault = identityFault(object);
    if (fault) throw new RepoError("render", `${place}: ${fault}`);
    const json = JSON.stringify(object);
    this.#length += json.length;
    if (this.#length > this.maxBytes)
      throw new RepoError(
        "limit",
        `the manifests exceed --max-manifest-size (${formatBytes(this.maxBytes)})`,
      );
    this.#items.push(Buffer.from(json));
  }
}

export function hasKind(value: unknown): value is Record<string, unknown> & { kind: string } {
  return isRecord(value) && typeof value.kind === "string" && value.kind !== "";
}

function requireKind(value: unknown, place: string): Record<string, unknown> & { kind: string } {
  if (hasKind(value)) return value;
  throw new RepoError("render", `${place}: this is not a Kubernetes object, as it has no kind`);
}

function identityFault({ apiVersion, kind, metadata }: Record<string, unknown>): string | undefined {
  if (typeof apiVersion !== "string" || apiVersion === "") return `the ${kind} has no apiVersion`;
  if (!isRecord(metadata)) return `the ${kind}'s metadata is not a mapping`;
  const field = ["name", "generateName", "namespace"].find(
    (key) => typeof (metadata[key] ?? "") !== "string",
  );
  if (field) return `the ${kind}'s metadata.${field} is not a string; put it in quotes`;
  const map = ["labels", "annotations"].find((key) => !isRecord(metadata[key] ?? {}));
  if (map) return `the ${kind}'s metadata.${map} is not a mapping`;
  const [key] =
    Object.entries(metadata.annotations ?? {}).find(([, value]) => typeof (value ?? "") !== "string") ?? [];
  return key && `the ${kind}'s annotation ${key} is not a string; put it in quotes`;
}

/** Gives a YAML fault its code. Anything but that and a `RepoError` is thrown on. */
export function asRepoError(error: unknown): RepoError {
  if (error instanceof RepoError) return error;
  if (!(error instanceof YamlError)) throw error;
  return new RepoError(error.code === "limit" ? "limit" : "render", error.message);
}
