import type { FormEvent, ReactElement } from "react";
import { hasToken, setToken } from "./api/client.ts";
import { useTitle } from "./ui/router.tsx";
import { Notice } from "./ui/states.tsx";

export function SignIn({ refusal }: { readonly refusal: string }): ReactElement {
  useTitle("Sign in");
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    setToken(String(new FormData(event.currentTarget).get("token")).trim());
  };
  return (
    <form className="card sign-in" onSubmit={submit}>
      <h1>Sign in</h1>
      <p>Use a token that the hub cluster accepts. Its Kubernetes RBAC decides what you can see and do.</p>
      <pre>kubectl create token SERVICE_ACCOUNT -n NAMESPACE</pre>
      {hasToken() && (
        <Notice tone="bad" title="That token was refused">
          {refusal}
        </Notice>
      )}
      <label>
        Bearer token
        <input name="token" type="password" autoComplete="off" pattern="\s*[!-~]+\s*" required />
      </label>
      <button type="submit" className="primary">
        Sign in
      </button>
      <p className="muted">The token stays in this tab, and is forgotten when you close it.</p>
    </form>
  );
}
