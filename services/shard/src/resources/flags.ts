import type { DaemonSetPolicy } from "@flotilla/engine";
import { type FlagValues, flag } from "@flotilla/runtime";

export const resourceFlags = {
  daemonsetHealth: flag.choice(
    "How DaemonSets are judged: tolerant tells a rollout from node churn, strict wants every pod as Argo CD does",
    ["tolerant", "strict"],
    "tolerant",
  ),
  daemonsetTolerance: flag.number("Percentage of a DaemonSet's pods that may be unavailable", 10, {
    max: 99,
  }),
  daemonsetGraceMs: flag.duration(
    "How long a DaemonSet may stay shorter than that without improving",
    "10m",
    {
      min: 1000,
    },
  ),
  scriptTimeLimitMs: flag.duration("Time limit of one Lua health check or jq expression", "1s", { min: 10 }),
  scriptMemoryLimit: flag.bytes("Memory limit of the Lua interpreter, and of jq", "64Mi"),
};

export function daemonSetPolicyOf(flags: FlagValues<typeof resourceFlags>): DaemonSetPolicy {
  return {
    mode: flags.daemonsetHealth,
    tolerancePercent: flags.daemonsetTolerance,
    graceMs: flags.daemonsetGraceMs,
  };
}
