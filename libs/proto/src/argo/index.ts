export * from "./application.ts";
export * from "./application-set.ts";
export * from "./crds.ts";
export * from "./dependencies.ts";
export * from "./dry-runs.ts";
export { type LabelSelector, labelSelectorSchema } from "./fields.ts";
export * from "./healing.ts";
export * from "./names.ts";
export * from "./project.ts";
export type { SecretRef } from "./providers.ts";
export * from "./reading.ts";
export * from "./ref-key.ts";
export type * from "./secrets.ts";
export * from "./settings.ts";
export {
  type ApplicationSource,
  applicationSourceSchema,
  type HelmSource,
  type KustomizeSource,
} from "./source.ts";
export * from "./unknown-fields.ts";
