import {
  compareVersions,
  formatVersion,
  parseConstraint,
  parseVersion,
  type Version,
} from "@flotilla/semver";
import { Struct, type Value } from "../values.ts";
import { define, type FunctionTable, ofText } from "./define.ts";

class SemanticVersion extends Struct {
  readonly typeName = "*semver.Version";
  readonly version: Version;
  private readonly original: string;

  constructor(text: string) {
    super();
    const version = parseVersion(text);
    if (!version) throw new Error(`invalid semantic version "${text}"`);
    this.version = version;
    this.original = text;
  }

  call(method: string, [other]: readonly Value[]): Value {
    const { major, minor, patch, prerelease, metadata } = this.version;
    const order = other instanceof SemanticVersion ? compareVersions(this.version, other.version) : undefined;
    const results: Record<string, Value> =
      order === undefined
        ? {
            Major: BigInt(major),
            Minor: BigInt(minor),
            Patch: BigInt(patch),
            Prerelease: prerelease,
            Metadata: metadata,
            Original: this.original,
            String: this.toString(),
          }
        : { Compare: BigInt(order), Equal: order === 0, LessThan: order < 0, GreaterThan: order > 0 };
    if (Object.hasOwn(results, method)) return results[method];
    if (method === "IncMajor") return new SemanticVersion(`${major + 1}.0.0`);
    if (method === "IncMinor") return new SemanticVersion(`${major}.${minor + 1}.0`);
    if (method === "IncPatch")
      return new SemanticVersion(`${major}.${minor}.${prerelease ? patch : patch + 1}`);
    return undefined;
  }

  toString(): string {
    return formatVersion(this.version);
  }
}

export function versionFunctions(): FunctionTable {
  return {
    semver: ofText((text) => new SemanticVersion(text)),
    semverCompare: define(["string", "string"], (constraint, version) => {
      const admits = parseConstraint(constraint);
      if (!admits) throw new Error(`improper constraint "${constraint}"`);
      return admits(new SemanticVersion(version).version);
    }),
  };
}
