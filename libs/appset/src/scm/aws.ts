import { CodeCommitClient } from "@aws-sdk/client-codecommit";
import { ResourceGroupsTaggingAPIClient } from "@aws-sdk/client-resource-groups-tagging-api";
import { fromTemporaryCredentials } from "@aws-sdk/credential-providers";
import { type AwsAddress, awsUrlOf } from "@flotilla/cloud";
import { AppSetError, invalid, RateLimitError } from "../errors.ts";
import { DEFAULT_RATE_LIMIT_MS } from "../http/responses.ts";
import type { Sources } from "../sources.ts";

type SdkRequest = AwsAddress & {
  readonly headers: Record<string, string>;
  readonly body?: string | Uint8Array;
};

export type AwsClients = {
  readonly codeCommit: CodeCommitClient;
  readonly tagging: ResourceGroupsTaggingAPIClient;
};

/** Gives the SDK's requests the deadline, size limit and proxy of every other generator's. */
function handlerOver(sources: Pick<Sources, "http">): { handle(request: SdkRequest): Promise<object> } {
  return {
    async handle({ headers, body, ...address }) {
      const url = awsUrlOf(address);
      const text = typeof body === "object" ? new TextDecoder().decode(body) : body;
      const answer = await sources.http({ url: url.href, headers, body: text });
      // The SDK reads an empty body with any such status as a result without fields.
      if (answer.status > 200 && answer.status < 300)
        throw new AppSetError("source", `${url.origin} answered ${answer.status}`);
      return {
        response: { statusCode: answer.status, headers: answer.headers, body: Buffer.from(answer.body) },
      };
    },
  };
}

/** Signs in by the SDK's default chain, and assumes `role` if there is one. */
export function awsClients(
  { region, role }: { region?: string; role?: string },
  sources: Pick<Sources, "http">,
): AwsClients {
  // The region becomes part of a host name.
  if (region && !/^[a-z0-9-]+$/.test(region)) throw invalid(`"${region}" is not an AWS region`);
  // The node's own role is used only where the operator asks for it. The SDK has no other switch.
  process.env.AWS_EC2_METADATA_DISABLED ??= "true";
  const clientConfig = { region: region || undefined, requestHandler: handlerOver(sources) };
  const credentials = role
    ? fromTemporaryCredentials({ params: { RoleArn: role }, clientConfig })
    : undefined;
  return {
    codeCommit: new CodeCommitClient({ ...clientConfig, credentials }),
    tagging: new ResourceGroupsTaggingAPIClient({ ...clientConfig, credentials }),
  };
}

/** For a `catch`. The SDK has already retried what is worth retrying at once. */
export function awsFailure(operation: string): (error: Error) => never {
  return (error) => {
    if (/Throttl|TooManyRequests/.test(error.name))
      throw new RateLimitError(`AWS refused ${operation}: rate limit reached`, DEFAULT_RATE_LIMIT_MS);
    const cause = error instanceof SyntaxError ? "the answer is not JSON" : error.message.split("\n")[0];
    throw new AppSetError("source", `${operation} failed at AWS: ${cause}`);
  };
}
