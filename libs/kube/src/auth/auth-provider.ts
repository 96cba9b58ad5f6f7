import type { RequestOptions } from "node:https";
import { KubeConfig } from "@kubernetes/client-node";

/**
 * Answers for a kubeconfig's `auth-provider` (OIDC, with token refresh). The library costs some
 * 20 MB, so this module is imported only when a kubeconfig has such a user.
 */
export function createAuthProvider(
  server: string,
  name: string,
  config: Readonly<Record<string, string>>,
): () => Promise<string | undefined> {
  const kubeconfig = new KubeConfig();
  kubeconfig.loadFromClusterAndUser(
    { name: "cluster", server, skipTLSVerify: true },
    { name: "user", authProvider: { name, config: { ...config } } },
  );
  return async () => {
    // Only the header is taken. The connection's own TLS settings apply to every request.
    const options: RequestOptions & { headers: Record<string, string> } = { headers: {} };
    await kubeconfig.applyToHTTPSOptions(options);
    return options.headers.Authorization;
  };
}
