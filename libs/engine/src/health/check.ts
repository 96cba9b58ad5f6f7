import { type HealthStatus, isRecord, type KubeObject } from "@flotilla/proto";

export type ResourceHealth = { readonly status: HealthStatus; readonly message?: string };

/**
 * Reads any object without throwing: fields may be absent or of the wrong type. A check that covers a whole API
 * group returns undefined for the objects that report nothing.
 */
export type HealthCheck = (object: KubeObject) => ResourceHealth | undefined;

/** By API group or `*.suffix`, then by kind or `*`. A check covers every version of its kind. */
export type HealthChecks = Readonly<Record<string, Readonly<Record<string, HealthCheck>>>>;

export function health(status: HealthStatus, message?: string): ResourceHealth {
  return message ? { status, message } : { status };
}

export const HEALTHY: ResourceHealth = { status: "Healthy" };

export function progressing(message?: string): ResourceHealth {
  return health("Progressing", message);
}

export function degraded(message?: string): ResourceHealth {
  return health("Degraded", message);
}

export function recordOf(value: unknown): Readonly<Record<string, unknown>> {
  return isRecord(value) ? value : {};
}

export function recordsOf(value: unknown): Readonly<Record<string, unknown>>[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

/** The API leaves out a count of zero. A file written by hand may quote one. */
export function countOf(value: unknown): number {
  if (typeof value === "string" && /^\d+$/.test(value)) return Number(value);
  return typeof value === "number" ? value : 0;
}

export type Condition = {
  readonly type: string;
  readonly status: string;
  readonly reason: string;
  /** The condition's message or, failing that, its reason. */
  readonly message: string;
  readonly observedGeneration: unknown;
};

export function conditionsOf(holder: unknown): Condition[] {
  return recordsOf(recordOf(holder).conditions).map(
    ({ type, status, reason, message, observedGeneration }) => ({
      type: textOf(type),
      status: typeof status === "boolean" ? (status ? "True" : "False") : textOf(status),
      reason: textOf(reason),
      message: textOf(message) || textOf(reason),
      observedGeneration,
    }),
  );
}

export function findCondition(holder: unknown, type: string, status?: string): Condition | undefined {
  return conditionsOf(holder).find(
    (one) => one.type === type && (status === undefined || one.status === status),
  );
}

/** Whether a controller that reports the generation it has seen has yet to see the current one. */
export function isBehind({ metadata }: KubeObject, observedGeneration: unknown): boolean {
  return typeof observedGeneration === "number" && observedGeneration < countOf(metadata.generation);
}

export const NOT_OBSERVED = /* @__PURE__ */ progressing(
  "Waiting for the controller to see the latest change",
);

export const PAUSED = /* @__PURE__ */ health("Suspended", "Reconciliation is paused");

/** A paused controller leaves the status as it was, and never sees the generation that paused it. */
export function unlessPaused(check: HealthCheck): HealthCheck {
  return (object) => {
    const { paused, suspend } = recordOf(object.spec);
    return paused === true || suspend === true ? PAUSED : check(object);
  };
}

/** One check for several kinds, which are separated by spaces. */
export function each(kinds: string, check: HealthCheck): Record<string, HealthCheck> {
  return Object.fromEntries(kinds.split(" ").map((kind) => [kind, check]));
}

/** The common convention: one condition is True when all is well and False when something has failed. */
export function byCondition(type: string): (object: KubeObject) => ResourceHealth {
  return (object) => {
    const condition = findCondition(object.status, type);
    if (!condition) return progressing(`Waiting for the ${type} condition`);
    if (isBehind(object, condition.observedGeneration ?? recordOf(object.status).observedGeneration)) {
      return NOT_OBSERVED;
    }
    if (condition.status === "True") return health("Healthy", condition.message);
    return health(condition.status === "False" ? "Degraded" : "Progressing", condition.message);
  };
}

/** For kinds whose status is one word. A word that is not listed means Progressing. */
export function byPhase(
  phases: Readonly<Record<string, HealthStatus>>,
  field = "phase",
): (object: KubeObject) => ResourceHealth {
  return (object) => {
    const status = recordOf(object.status);
    const phase = textOf(status[field]);
    const detail = textOf(status.message) || textOf(status.error) || textOf(status.reason);
    const known = Object.hasOwn(phases, phase) ? phases[phase] : undefined;
    return health(known ?? "Progressing", detail || phase || `Waiting for the ${object.kind} to start`);
  };
}
