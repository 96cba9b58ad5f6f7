import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { define, type FunctionTable, ofText, type TemplateFunction } from "./define.ts";

const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const AES_BLOCK_BYTES = 16;

function toBits(values: readonly number[], width: number): string {
  return values.map((value) => value.toString(2).padStart(width, "0")).join("");
}

function encodeBase32(text: string): string {
  const groups = toBits([...Buffer.from(text)], 8).match(/.{1,5}/g) ?? [];
  const digits = groups.map((group) => BASE32[Number.parseInt(group.padEnd(5, "0"), 2)]).join("");
  return digits.padEnd(Math.ceil(digits.length / 8) * 8, "=");
}

function decodeBase32(digits: string): Buffer {
  const bytes =
    toBits(
      [...digits].map((digit) => BASE32.indexOf(digit)),
      5,
    ).match(/.{8}/g) ?? [];
  return Buffer.from(bytes.map((byte) => Number.parseInt(byte, 2)));
}

/** Sprig's decoders return the complaint as their result. */
function decoder(
  name: string,
  alphabet: RegExp,
  quantum: number,
  decode: (digits: string) => Buffer,
): TemplateFunction {
  return ofText((input) => {
    const text = input.replace(/[\r\n]/g, "");
    const digits = alphabet.exec(text)?.[0] ?? "";
    const isPadded = /^={0,6}$/.test(text.slice(digits.length));
    if (isPadded && text.length % quantum === 0) return decode(digits).toString();
    return `illegal ${name} data at input byte ${isPadded ? text.length - (text.length % quantum) : digits.length}`;
  });
}

function adler32(text: string): string {
  let [low, high] = [1, 0];
  for (const byte of Buffer.from(text)) {
    low = (low + byte) % 65521;
    high = (high + low) % 65521;
  }
  return String(high * 65536 + low);
}

function digest(algorithm: string): TemplateFunction {
  return ofText((text) => createHash(algorithm).update(text).digest("hex"));
}

function aesKey(password: string): Buffer {
  return Buffer.concat([Buffer.from(password)], 32);
}

function encrypt(password: string, text: string): string {
  if (text === "") return "";
  const iv = randomBytes(AES_BLOCK_BYTES);
  const cipher = createCipheriv("aes-256-cbc", aesKey(password), iv);
  return Buffer.concat([iv, cipher.update(text), cipher.final()]).toString("base64");
}

function decrypt(password: string, encoded: string): string {
  if (encoded === "") return "";
  const bytes = Buffer.from(encoded, "base64");
  const cipher = createDecipheriv("aes-256-cbc", aesKey(password), bytes.subarray(0, AES_BLOCK_BYTES));
  return Buffer.concat([cipher.update(bytes.subarray(AES_BLOCK_BYTES)), cipher.final()]).toString();
}

export function encodingFunctions(): FunctionTable {
  return {
    b64enc: ofText((text) => Buffer.from(text).toString("base64")),
    b64dec: decoder("base64", /^[A-Za-z0-9+/]*/, 4, (digits) => Buffer.from(digits, "base64")),
    b32enc: ofText(encodeBase32),
    b32dec: decoder("base32", /^[A-Z2-7]*/, 8, decodeBase32),
    sha1sum: digest("sha1"),
    sha256sum: digest("sha256"),
    sha512sum: digest("sha512"),
    adler32sum: ofText(adler32),
    encryptAES: define(["string", "string"], encrypt),
    decryptAES: define(["string", "string"], decrypt),
  };
}
