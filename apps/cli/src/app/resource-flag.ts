import type { ResourceRef } from "@flotilla/proto";
import { invalid } from "../program/options.ts";

/** Each part may be a glob. */
export interface ResourcePattern extends ResourceRef {
  readonly exclude: boolean;
  readonly text: string;
}

/** `[!]GROUP:KIND:[NAMESPACE/]NAME`. A name may itself hold colons, as those of roles do. */
export function parseResourcePattern(flag: string): ResourcePattern {
  const [, not, text = "", group = "", kind = "", namespace = "*", name] =
    /^(!?)(([^:]*):([^:]+):(?:([^/]+)\/)?([^/]+))$/.exec(flag) ?? [];
  if (name === undefined)
    invalid("Expected GROUP:KIND:NAME, such as apps:Deployment:web or :Service:prod/web.");
  return { exclude: not === "!", text, group, kind, namespace, name };
}
