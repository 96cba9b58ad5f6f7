import type { KubeObject } from "@flotilla/proto";
import {
  byCondition,
  type Condition,
  conditionsOf,
  degraded,
  HEALTHY,
  type HealthCheck,
  isBehind,
  NOT_OBSERVED,
  progressing,
  type ResourceHealth,
  recordOf,
  recordsOf,
  textOf,
} from "../check.ts";

/** The conditions about one subject: the object itself, a listener, or a parent. */
type Report = { readonly subject: string; readonly conditions: readonly Condition[] };

function isFailure({ type, status, reason }: Condition): boolean {
  if (type === "Conflicted" || type === "PartiallyInvalid") return status === "True";
  if (status !== "False" || reason === "Pending" || reason === "GatewayNotProgrammed") return false;
  return type === "Accepted" || type === "ResolvedRefs" || (type === "Programmed" && reason === "Invalid");
}

function isPending({ type, status }: Condition): boolean {
  return (type === "Accepted" || type === "Programmed") && status !== "True";
}

function judge(object: KubeObject, reports: readonly Report[], waitingFor: string): ResourceHealth {
  const reported = reports.filter(({ conditions }) => conditions.length > 0);
  if (reported.length === 0) return progressing(`Waiting for ${waitingFor}`);
  // A controller may leave its entry behind when the object stops naming it.
  const current = reported.filter(({ conditions }) =>
    conditions.some(({ observedGeneration }) => !isBehind(object, observedGeneration)),
  );
  if (current.length === 0) return NOT_OBSERVED;
  const first = (test: (condition: Condition) => boolean): string | undefined =>
    current.flatMap(({ subject, conditions }) =>
      conditions.filter(test).map(({ type, message }) => `${subject}${message || type}`),
    )[0];
  // A failure of an earlier generation must not fail the sync that corrects it.
  const failure = first((one) => isFailure(one) && !isBehind(object, one.observedGeneration));
  const pending = first(isPending);
  if (failure) return degraded(failure);
  return pending ? progressing(pending) : HEALTHY;
}

function report(role: string, name: unknown, holder: unknown): Report {
  return { subject: `${`${role} ${textOf(name)}`.trim()}: `, conditions: conditionsOf(holder) };
}

function gatewayHealth(object: KubeObject): ResourceHealth {
  const listeners = recordsOf(recordOf(object.status).listeners).map((one) =>
    report("Listener", one.name, one),
  );
  return judge(
    object,
    [{ subject: "", conditions: conditionsOf(object.status) }, ...listeners],
    "a controller",
  );
}

function routeHealth(object: KubeObject): ResourceHealth {
  const parents = recordsOf(recordOf(object.status).parents);
  const reports = parents.map((one) => report("Parent", recordOf(one.parentRef).name, one));
  return judge(object, reports, "a gateway to accept the route");
}

function policyHealth(object: KubeObject): ResourceHealth {
  const ancestors = recordsOf(recordOf(object.status).ancestors);
  const reports = ancestors.map((one) => report("Ancestor", recordOf(one.ancestorRef).name, one));
  return judge(object, reports, "a gateway to accept the policy");
}

export const GATEWAY_CHECKS: Readonly<Record<string, HealthCheck>> = {
  BackendTLSPolicy: policyHealth,
  Gateway: gatewayHealth,
  GatewayClass: /* @__PURE__ */ byCondition("Accepted"),
  GRPCRoute: routeHealth,
  HTTPRoute: routeHealth,
  ListenerSet: gatewayHealth,
  TCPRoute: routeHealth,
  TLSRoute: routeHealth,
  UDPRoute: routeHealth,
};
