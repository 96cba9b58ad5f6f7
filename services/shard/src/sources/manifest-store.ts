import type { MeasuredRender, RenderReply } from "@flotilla/proto";
import { type Bodies, RepoError, WeakValues } from "@flotilla/runtime";
import { type Loaded, type Manifest, toManifests } from "../core/sources/rendered.ts";
import { isAtHand, type Reservation } from "../memory/reservation.ts";

/** Manifests up to this size come with the first answer. Larger ones are asked for once there is room. */
const AT_ONCE_BYTES = 256 << 10;
/** Each further call means that the manifests have grown since the last, by a new commit. */
const MAX_CALLS = 4;

export interface Load {
  /** `isRepeat` is set where the last call has rendered the manifests already. */
  call(maxManifestBytes: number, isRepeat: boolean): Promise<RenderReply | MeasuredRender>;
  readonly reservation: Pick<Reservation, "whileLoading">;
  /** The manifests that these replace. An app that has none needs the texts at hand. */
  readonly previous: readonly Manifest[] | undefined;
}

/** A shard's manifests. Apps that render the same share them, and they are sent only when the shard lacks them. */
export class ManifestStore {
  readonly #byDigest = new WeakValues<string, readonly Manifest[]>();

  constructor(private readonly bodies: Pick<Bodies, "keep">) {}

  async load(load: Load, signal: AbortSignal): Promise<Loaded> {
    let answer = this.#take(await load.call(AT_ONCE_BYTES, false), load);
    for (let calls = 1; !("manifests" in answer); calls++) {
      if (calls === MAX_CALLS) throw new RepoError("unavailable", "the manifests grow with every render");
      const measured: MeasuredRender = answer;
      answer = await load.reservation.whileLoading(measured.manifestBytes, signal, async () => {
        // Another app may have fetched them meanwhile.
        const known = this.#take(measured, load);
        return "manifests" in known ? known : this.#take(await load.call(measured.manifestBytes, true), load);
      });
    }
    return answer;
  }

  #take(reply: RenderReply | MeasuredRender, { previous }: Load): Loaded | MeasuredRender {
    const known = this.#byDigest.get(reply.digest);
    if (known && (known === previous || isAtHand(known))) return { ...reply, manifests: known };
    if (!("manifests" in reply)) return reply;
    // This also gives the known manifests their texts back.
    const made = toManifests(reply.manifests, (object) => this.bodies.keep(object), previous);
    if (!known) this.#byDigest.set(reply.digest, made);
    return { ...reply, manifests: known ?? made };
  }
}
