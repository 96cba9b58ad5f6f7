import type { KubeObject, MeasuredRender, RenderReply } from "@flotilla/proto";
import { type Bodies, type Body, type Release, RepoError, WeakValues } from "@flotilla/runtime";
import { type Loaded, type Manifest, toManifests } from "../core/sources/rendered.ts";
import { isAtHand, type Reservation } from "../memory/reservation.ts";

/** Manifests up to this size come with the first answer. Larger ones are asked for once there is room. */
const AT_ONCE_BYTES = 256 << 10;
/** Each further call means that the manifests have grown since the last, by a new commit. */
const MAX_CALLS = 4;

export interface Load {
  /** `isRepeat` is set where the last call has rendered the manifests already. */
  call(maxManifestBytes: number, isRepeat: boolean): Promise<RenderReply | MeasuredRender>;
  readonly reservation: Pick<Reservation, "whileLoading" | "receive">;
  /** The manifests that these replace. An app that has none needs the texts at hand. */
  readonly previous: readonly Manifest[] | undefined;
}

/** A shard's manifests. Apps that render the same share them, and they are sent only when the shard lacks them. */
export class ManifestStore {
  readonly #byDigest = new WeakValues<string, readonly Manifest[]>();

  constructor(private readonly bodies: Pick<Bodies, "keep" | "hold">) {}

  /** Rejects with the code `outgrown` where the app does not fit, which says nothing about its sources. */
  async load(load: Load, signal: AbortSignal): Promise<Loaded> {
    let answer = this.#take(await load.call(AT_ONCE_BYTES, false), load);
    for (let calls = 1; !("manifests" in answer); calls++) {
      if (calls === MAX_CALLS) throw new RepoError("unavailable", "the manifests grow with every render");
      const measured: MeasuredRender = answer;
      answer = await load.reservation.whileLoading(measured.manifestBytes, signal, () =>
        this.#fetch(measured, load),
      );
    }
    return answer;
  }

  async #fetch(measured: MeasuredRender, load: Load): Promise<Loaded | MeasuredRender> {
    // Another app may have fetched them meanwhile.
    const known = this.#take(measured, load);
    if ("manifests" in known) return known;
    const reply = await load.call(measured.manifestBytes, true);
    // Another repo-server may have answered, with a render from before a hard refresh.
    const isSame = reply.digest === measured.digest;
    return this.#take(isSame ? reply : await load.call(measured.manifestBytes, false), load);
  }

  #take(reply: RenderReply | MeasuredRender, { previous, reservation }: Load): Loaded | MeasuredRender {
    const known = this.#byDigest.get(reply.digest);
    const isUsable = known !== undefined && (known === previous || isAtHand(known));
    if (!isUsable && !("manifests" in reply)) return reply;
    // Each body is held as it is kept, or the next could push it out.
    const releases: Release[] = [];
    const keep = (object: KubeObject): Body => {
      const body = this.bodies.keep(object);
      if (body.isPacked) releases.push(this.bodies.hold([body]));
      return body;
    };
    try {
      // This also gives known manifests their texts back.
      const made = !isUsable && "manifests" in reply ? toManifests(reply.manifests, keep, previous) : [];
      const manifests = known ?? made;
      if (!known) this.#byDigest.set(reply.digest, manifests);
      reservation.receive(manifests);
      return { ...reply, manifests };
    } finally {
      for (const release of releases) release();
    }
  }
}
