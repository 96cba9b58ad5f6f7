export { type Constraint, parseConstraint } from "./constraint.ts";
export { compareVersions, formatVersion, parseVersion, type Version } from "./version.ts";
