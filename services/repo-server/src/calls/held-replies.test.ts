import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { HeldReplies } from "./held-replies.ts";

test("replies go to memory, then to disk, are then refused, and give their room back", () => {
  const directory = mkdtempSync(join(tmpdir(), "flotilla-replies-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const replies = new HeldReplies({ directory, maxMemoryBytes: 10, maxDiskBytes: 40 });
  const hold = () => replies.hold(Buffer.from("0123456789"));
  for (let round = 0; round < 2; round++) {
    const held = [hold(), hold()];
    expect(hold).toThrow(expect.objectContaining({ code: "internal" }));
    expect(() => replies.hold(Buffer.alloc(41))).toThrow(expect.objectContaining({ code: "limit" }));
    expect(hold).toThrow("--max-disk-size");
    for (const reply of held) {
      expect([0, 4, 8, 12].map((offset) => String(reply.slice(offset, 4)))).toEqual([
        "0123",
        "4567",
        "89",
        "",
      ]);
      reply.release();
    }
  }
});
