export { GitHubAppTokens } from "@flotilla/render";
