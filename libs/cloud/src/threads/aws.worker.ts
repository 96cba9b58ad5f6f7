import { Readable } from "node:stream";
import { GetCallerIdentityCommand, STSClient, type STSClientConfig } from "@aws-sdk/client-sts";
import {
  fromEnv,
  fromIni,
  fromNodeProviderChain,
  fromTemporaryCredentials,
  fromTokenFile,
} from "@aws-sdk/credential-providers";
import { awsUrlOf } from "../aws-url.ts";
import type { AwsRequest, Route, Token } from "../request.ts";
import { send } from "./http.ts";
import { env } from "./own-env.ts";
import { serve } from "./serve.ts";

type Provider = ReturnType<typeof fromEnv>;
type Signer = Awaited<ReturnType<STSClient["config"]["signer"]>>;
type HttpRequest = Parameters<Signer["sign"]>[0];
type Presigner = { presign(request: HttpRequest, options: object): Promise<HttpRequest> };

/** EKS accepts a token for this long after it was signed, whatever its `X-Amz-Expires` says. */
const TOKEN_LIFE_MS = 15 * 60_000;

function handlerFor(route: Route | undefined): object {
  return {
    async handle(request: HttpRequest): Promise<object> {
      const { status, headers, body } = await send(awsUrlOf(request), request, route);
      return { response: { statusCode: status, headers, body: Readable.from([body]) } };
    },
  };
}

/** In the order of AWS's library for Go. That for JavaScript would pass over a missing profile to the pod's identity. */
function ownCredentials(profile: string | undefined, clientConfig: object): Provider {
  // A profile's web identity is given only the second, and would otherwise use a transport of its own.
  const options = { profile, clientConfig, parentClientConfig: { ...clientConfig } };
  if (profile) return fromIni(options);
  if (env.AWS_ACCESS_KEY_ID && env.AWS_SECRET_ACCESS_KEY) return fromEnv();
  return env.AWS_WEB_IDENTITY_TOKEN_FILE ? fromTokenFile(options) : fromNodeProviderChain(options);
}

async function regionOf(profile: string | undefined): Promise<string> {
  const named = env.AWS_REGION || env.AWS_DEFAULT_REGION;
  // It rejects where the profile names no region either.
  return named || new STSClient({ profile }).config.region().catch(() => "aws-global");
}

/** The request that the client would send for GetCallerIdentity. Its address follows the region and the variables. */
function unsentRequest(sts: STSClient): Promise<HttpRequest> {
  return new Promise((resolve, reject) => {
    const command = new GetCallerIdentityCommand({});
    command.middlewareStack.add(
      () => async (args) => {
        resolve(args.request as HttpRequest);
        return { output: { $metadata: {} }, response: {} };
      },
      { step: "build" },
    );
    sts.send(command).catch(reject);
  });
}

/** A token is a signed URL that asks STS who the caller is. The cluster sends it, with its own name in a header. */
async function eksToken(request: AwsRequest, wallMs: number): Promise<Token> {
  const { clusterName, roleArn } = request;
  if (!clusterName) throw new Error("the cluster's Secret gives no name for it in EKS");
  const profile = request.profile || undefined;
  const region = await regionOf(profile);
  const clientConfig = { region, profile, requestHandler: handlerFor(request.route) } as STSClientConfig;
  const own = ownCredentials(profile, clientConfig);
  const params = { RoleArn: roleArn, RoleSessionName: `flotilla-${wallMs}` };
  const provider = roleArn ? fromTemporaryCredentials({ masterCredentials: own, params, clientConfig }) : own;
  const credentials = await provider();
  const sts = new STSClient({ ...clientConfig, credentials });
  const { protocol, hostname, port, path } = await unsentRequest(sts);
  const signed = await ((await sts.config.signer()) as Signer & Presigner).presign(
    {
      method: "GET",
      protocol,
      hostname,
      port,
      path,
      query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
      headers: { host: port ? `${hostname}:${port}` : hostname, "x-k8s-aws-id": clusterName },
    },
    {
      expiresIn: 60,
      signingDate: new Date(wallMs),
      signingRegion: region === "aws-global" ? "us-east-1" : region,
    },
  );
  return {
    value: `k8s-aws-v1.${Buffer.from(awsUrlOf(signed).href).toString("base64url")}`,
    expiresAtMs: Math.min(
      wallMs + TOKEN_LIFE_MS,
      credentials.expiration?.getTime() ?? Number.POSITIVE_INFINITY,
    ),
  };
}

serve(eksToken);
