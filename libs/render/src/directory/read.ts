import { decodeText, parseJson, readYamlDocuments, YamlError } from "@flotilla/yaml";
import { hasKind, type ManifestList } from "../manifests.ts";

const SKIP_MARK = "+argocd:skip-file-rendering";
const MANIFEST_FIELDS = [/apiVersion["']?\s*:/, /kind["']?\s*:/, /metadata["']?\s*:/];

/**
 * Adds the objects of one YAML or JSON file. Folders hold other YAML too, such as Helm values, so a file
 * that does not start with an object is passed over, unless it has the fields of one.
 */
export function addManifestFile(manifests: ManifestList, path: string, bytes: Buffer): void {
  if (bytes.includes(SKIP_MARK)) return;
  const isJson = path.endsWith(".json");
  let text: string | undefined;
  let holdsObjects = isJson;
  const looksLikeManifest = (): boolean => {
    const content = text ?? bytes.toString("latin1").replaceAll("\0", "");
    return holdsObjects || MANIFEST_FIELDS.every((field) => field.test(content));
  };
  try {
    text = decodeText(bytes, path);
    if (text.includes(SKIP_MARK)) return;
    const documents = isJson ? [{ value: parseJson(text, path), line: 1 }] : readYamlDocuments(text, path);
    for (const { value, line } of documents) {
      if (!hasKind(value) && !looksLikeManifest()) return;
      manifests.add(value, `${path}:${line}`);
      holdsObjects = true;
    }
  } catch (error) {
    if (!(error instanceof YamlError) || error.code === "limit" || looksLikeManifest()) throw error;
  }
}
