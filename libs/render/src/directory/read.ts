import { decodeText, parseJson, readYamlDocuments, YamlError } from "@flotilla/yaml";
import { hasKind, type ManifestList } from "../manifests.ts";

const SKIP_MARK = "+argocd:skip-file-rendering";
const MANIFEST_FIELDS = [/apiVersion["']?\s*:/, /kind["']?\s*:/, /metadata["']?\s*:/];

const ANY_FIELD = /^["']?(apiVersion|kind|metadata)["']?\s*:/im;
const MISSPELT_KIND = /^["']?(kind)["']?\s*:/im;

/** A file that gave no object. It `isSuspect` if it was probably meant to. */
export interface PassedOver {
  readonly reason: string;
  readonly isSuspect: boolean;
}

function withoutKind(text: string): PassedOver {
  const [, key = "kind"] = MISSPELT_KIND.exec(text) ?? [];
  const reason = key === "kind" ? "it has no kind" : `it has "${key}" in place of "kind"`;
  return { reason, isSuspect: ANY_FIELD.test(text) };
}

/**
 * Adds the objects of one YAML or JSON file. Folders hold other YAML too, such as Helm values, so a file
 * that does not start with an object is passed over, unless it has the fields of one.
 */
export function addManifestFile(
  manifests: ManifestList,
  path: string,
  bytes: Buffer,
): PassedOver | undefined {
  if (bytes.includes(SKIP_MARK)) return undefined;
  const isJson = path.endsWith(".json");
  let text: string | undefined;
  let holdsObjects = isJson;
  const looksLikeManifest = (): boolean => {
    const content = text ?? bytes.toString("latin1").replaceAll("\0", "");
    return holdsObjects || MANIFEST_FIELDS.every((field) => field.test(content));
  };
  try {
    text = decodeText(bytes, path);
    if (text.includes(SKIP_MARK)) return undefined;
    const documents = isJson ? [{ value: parseJson(text, path), line: 1 }] : readYamlDocuments(text, path);
    for (const { value, line } of documents) {
      if (!hasKind(value) && !looksLikeManifest()) return withoutKind(text);
      manifests.add(value, `${path}:${line}`);
      holdsObjects = true;
    }
  } catch (error) {
    if (!(error instanceof YamlError) || error.code === "limit" || looksLikeManifest()) throw error;
    // The parser's message may quote the file, which may hold a password.
    return { reason: "it is not valid YAML", isSuspect: text === undefined || ANY_FIELD.test(text) };
  }
  return undefined;
}
