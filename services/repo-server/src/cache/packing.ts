import { constants, deflateRawSync, inflateRawSync } from "node:zlib";

const LENGTH_BYTES = 4;

/** Deflates manifests, and puts their length first. */
export function pack(manifests: Buffer): Buffer {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUInt32BE(manifests.length);
  return Buffer.concat([length, deflateRawSync(manifests, { level: 1 })]);
}

/** With room for all of it and a byte more, zlib fills one buffer. It would otherwise fill many, and copy them. */
export function unpack(packed: Buffer): Buffer {
  const chunkSize = Math.max(packed.readUInt32BE() + 1, constants.Z_MIN_CHUNK);
  return inflateRawSync(packed.subarray(LENGTH_BYTES), { chunkSize });
}
