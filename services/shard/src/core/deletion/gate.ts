import { type Claim, type DeletionGate, deletionGate, type Surroundings } from "@flotilla/engine";
import type { ResourceRef } from "@flotilla/proto";
import type { Admitted } from "../admission.ts";
import { isOwned, type LiveSet, observe, stalenessOf } from "../compare/live.ts";
import type { Desired } from "../sources/placed.ts";
import { claimantName, claimsOf } from "./claims.ts";

export interface GateTerms extends Pick<Surroundings, "options" | "isConfirmed" | "cleared"> {
  /** The app's own manifests, which it still wants. */
  readonly wanted?: readonly Desired[];
}

/** The gate for one app, with all that the snapshot knows. Every deletion in the core comes from one of these. */
export function gateFor(context: Admitted, live: LiveSet, terms: GateTerms): DeletionGate {
  return deletionGate({ ...surroundings(context, live, terms), staleness: stalenessOf(live) });
}

export interface Fate {
  readonly isDoomed: boolean;
  /** Whether it waits for `Prune=confirm` or `Delete=confirm` to be answered. */
  isGuarded(): boolean;
  readonly sparedBecause?: string;
  /** It is spared although nothing on the app or the object tells Argo CD to. */
  readonly isKeptUnasked: boolean;
}

/** Says what would be deleted once the view is fresh and a person has confirmed. It permits nothing. */
export function forecastFor(
  context: Admitted,
  live: LiveSet,
  terms: Omit<GateTerms, "isConfirmed">,
): (request: Parameters<DeletionGate>[0]) => Fate {
  const around = surroundings(context, live, terms);
  const [confirmed, unconfirmed] = [deletionGate({ ...around, isConfirmed: true }), deletionGate(around)];
  return (request) => {
    const ruling = confirmed(request);
    const spare = ruling.kind === "spare" ? ruling : undefined;
    // A prune's result gives this reason in Argo CD's words, which do not name the option.
    const isPruneOff = spare?.cause === "marked" && request.purpose === "prune";
    return {
      isDoomed: ruling.kind === "delete" || (ruling.kind === "hold" && ruling.on === "deletion"),
      isGuarded() {
        const asked = unconfirmed(request);
        return asked.kind === "hold" && asked.on === "approval";
      },
      sparedBecause: isPruneOff ? "it has Prune=false" : spare?.reason,
      isKeptUnasked: spare?.cause === "needed",
    };
  };
}

/** An address can be a whole live object, of which only this may leave the shard. */
export function refOnly({ group, kind, namespace, name }: ResourceRef): ResourceRef {
  return { group, kind, namespace, name };
}

function surroundings(context: Admitted, live: LiveSet, { wanted = [], ...terms }: GateTerms): Surroundings {
  // Most rounds delete nothing, so the neighbours are read only when the gate first asks.
  let byName: ReadonlyMap<string, readonly Claim[]> | undefined;
  return {
    ...terms,
    denial: context.denial,
    observe: (ref) => observe(live, ref),
    claims: (isRelevant) => claimsOf(context, wanted, isRelevant),
    isNeighbour: (name) =>
      [...context.neighbours].some((app) => claimantName(app, context.hubNamespace) === name),
    claimsNamed(name) {
      byName ??= claimsOnLiveNames(context, live, wanted);
      return byName.get(name) ?? [];
    },
    owned: () =>
      [...live.present.values()].flatMap((one) => (isOwned(one) && !one.facts.isHook ? [one.live] : [])),
  };
}

function claimsOnLiveNames(
  context: Admitted,
  { present }: LiveSet,
  wanted: readonly Desired[],
): Map<string, Claim[]> {
  const byName = new Map(Array.from(present.values(), ({ live }): [string, Claim[]] => [live.name, []]));
  for (const claim of claimsOf(context, wanted, ({ name }) => byName.has(name)))
    byName.get(claim.address.name)?.push(claim);
  return byName;
}
