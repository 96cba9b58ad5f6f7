export { type AuthCommand, readAuthCommand } from "./argocd-k8s-auth.ts";
export { type AwsAddress, awsUrlOf } from "./aws-url.ts";
export type { SignInRequest, Token } from "./request.ts";
export { renewalTime, signIn } from "./sign-in.ts";
