import { type ObjectMeta, SECRET_TYPE_LABEL } from "@flotilla/proto";
import { decodeText } from "@flotilla/yaml";

/** A Secret as the API server returns it. */
export type RawSecret = { readonly metadata: ObjectMeta; readonly data?: Readonly<Record<string, string>> };

export function secretType(secret: RawSecret): string | undefined {
  return secret.metadata.labels?.[SECRET_TYPE_LABEL];
}

/** Values often come from files, so a byte order mark and UTF-16 are read as the text that they hold. */
export function secretText(secret: RawSecret, key: string): string | undefined {
  const encoded = secret.data?.[key];
  return encoded ? decodeText(Buffer.from(encoded, "base64"), key) : undefined;
}

/** A one-line value, without the newline that `echo` and editors add. */
export function secretLine(secret: RawSecret, key: string): string | undefined {
  return secretText(secret, key)?.trim() || undefined;
}
