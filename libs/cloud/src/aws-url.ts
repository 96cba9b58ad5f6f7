/** The fields in which AWS's SDK gives the address of a request. */
export type AwsAddress = {
  readonly protocol: string;
  readonly hostname: string;
  readonly port?: number;
  readonly path: string;
  readonly query?: Readonly<Record<string, unknown>>;
};

export function awsUrlOf({ protocol, hostname, port, path, query = {} }: AwsAddress): URL {
  const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}`);
  const pairs = Object.entries(query).map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`);
  if (pairs.length > 0) url.search = pairs.join("&");
  return url;
}
