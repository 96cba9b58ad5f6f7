import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { HeldReplies } from "./held-replies.ts";

test("replies go to memory, then to disk, are then refused, and give their room back", () => {
  const directory = mkdtempSync(join(tmpdir(), "flotilla-replies-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const replies = new HeldReplies({ directory, maxMemoryBytes: 10, maxDiskBytes: 10 });
  const hold = () => replies.hold(Buffer.from("0123456789"));
  for (let round = 0; round < 2; round++) {
    const held = [hold(), hold()];
    expect(readdirSync(directory)).toHaveLength(1);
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
    expect(readdirSync(directory)).toEqual([]);
  }
});
