import { connect } from "node:http2";
import { text } from "node:stream/consumers";

const TIMEOUT_MS = 120_000;

/** One length-delimited protobuf field. */
function field(number: number, ...parts: Buffer[]): Buffer {
  const head = [(number << 3) | 2];
  let length = parts.reduce((sum, part) => sum + part.length, 0);
  for (; length >= 128; length >>>= 7) head.push((length & 127) | 128);
  return Buffer.concat([Buffer.from([...head, length]), ...parts]);
}

/** A transaction without conditions, in a gRPC frame. */
function transaction(pairs: readonly (readonly [string, Buffer])[]): Buffer {
  const puts = pairs.map(([key, value]) => field(2, field(2, field(1, Buffer.from(key)), field(2, value))));
  const frame = Buffer.concat([Buffer.alloc(5), ...puts]);
  frame.writeUInt32BE(frame.length - 5, 1);
  return frame;
}

/** Writes to etcd by gRPC, which costs it a fraction of what its JSON gateway does. */
export class EtcdWriter {
  readonly #session: ReturnType<typeof connect>;

  constructor(url: string) {
    // A failure also reaches every open request.
    this.#session = connect(url).on("error", () => {});
  }

  async put(pairs: readonly (readonly [key: string, value: Buffer])[]): Promise<void> {
    const stream = this.#session.request(
      {
        ":method": "POST",
        ":path": "/etcdserverpb.KV/Txn",
        "content-type": "application/grpc",
        te: "trailers",
      },
      { signal: AbortSignal.timeout(TIMEOUT_MS) },
    );
    const answer: Record<string, unknown> = {};
    for (const event of ["response", "trailers"])
      stream.on(event, (headers) => Object.assign(answer, headers));
    await text(stream.end(transaction(pairs)));
    if (answer["grpc-status"] !== "0") throw new Error(`etcd refused a write: ${answer["grpc-message"]}`);
  }

  close(): void {
    this.#session.destroy();
  }
}
