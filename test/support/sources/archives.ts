import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import tar from "tar-stream";

export type ArchiveFiles = Record<string, string | Buffer | { link: string }>;

export async function tarball(files: ArchiveFiles): Promise<Buffer> {
  const pack = tar.pack();
  const directories = new Set(Object.keys(files).flatMap((name) => name.match(/^.*\//) ?? []));
  for (const name of directories) pack.entry({ name, type: "directory" });
  for (const [name, content] of Object.entries(files)) {
    if (typeof content === "string" || Buffer.isBuffer(content)) pack.entry({ name }, content);
    else pack.entry({ name, type: "symlink", linkname: content.link });
  }
  pack.finalize();
  return gzipSync(await buffer(pack), { level: 1 });
}

export function under<Content>(folder: string, files: Record<string, Content>): Record<string, Content> {
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]));
}

/** A chart of one ConfigMap, which shows the values and the release that it was rendered with. */
export function echoChart(name: string, version = "1.0.0", more: object = {}): Record<string, string> {
  return {
    "Chart.yaml": JSON.stringify({ apiVersion: "v2", name, version, ...more }),
    "values.yaml": "from: chart\nnested: {a: 1, b: 2}\n",
    "templates/echo.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name | lower }}
data:
  namespace: {{ .Release.Namespace | quote }}
  version: {{ .Chart.Version | quote }}
  values: {{ toJson .Values | quote }}
`,
  };
}

export function packagedChart(name: string, version: string): Promise<Buffer> {
  return tarball(under(name, echoChart(name, version)));
}
