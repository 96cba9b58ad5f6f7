import { type FormEvent, type ReactElement, useState } from "react";
import { asRequestError, checkToken } from "./api/client.ts";
import { setCredential } from "./api/credential.ts";
import { readPastedToken } from "./api/pasted-token.ts";
import { useTitle } from "./ui/router.tsx";
import { Notice } from "./ui/states.tsx";

type Outcome =
  { readonly kind: "checking" } | { readonly kind: "refused" | "unchecked"; readonly message: string };

/** Keeps a token only once the coordinator has accepted it, so that a bad one cannot lock the tab. */
async function trySignIn(text: string): Promise<Outcome | undefined> {
  const pasted = readPastedToken(text);
  if ("problem" in pasted) return { kind: "refused", message: pasted.problem };
  try {
    await checkToken(pasted.token);
  } catch (error) {
    const { code, message } = asRequestError(error);
    return { kind: code === "unauthenticated" ? "refused" : "unchecked", message };
  }
  setCredential({ kind: "token", token: pasted.token });
  return undefined;
}

/** `endedBecause` is set where the tab was signed in, and did not sign out by choice. */
export function SignIn({ endedBecause }: { readonly endedBecause?: string }): ReactElement {
  useTitle("Sign in");
  const [text, setText] = useState("");
  const [attempts, setAttempts] = useState(0);
  const [outcome, setOutcome] = useState<Outcome>();
  const isChecking = outcome?.kind === "checking";
  const submit = async (event: FormEvent): Promise<void> => {
    event.preventDefault();
    if (isChecking) return;
    setAttempts(attempts + 1);
    setOutcome({ kind: "checking" });
    const next = await trySignIn(text);
    if (next?.kind === "refused") setText("");
    setOutcome(next);
  };
  return (
    <form className="card sign-in" onSubmit={submit}>
      <h1>Sign in</h1>
      <p>Use a token that the hub cluster accepts. Its Kubernetes RBAC decides what you can see and do.</p>
      <pre>kubectl create token SERVICE_ACCOUNT -n NAMESPACE</pre>
      {attempts === 0 && endedBecause && (
        <Notice tone="warn" title="You were signed out">
          {endedBecause}
        </Notice>
      )}
      {isChecking && <Notice tone="busy" title="Checking the token with the hub…" />}
      {outcome && outcome.kind !== "checking" && (
        <Notice
          key={attempts}
          tone="bad"
          title={outcome.kind === "refused" ? "That token was refused" : "That token could not be checked"}
        >
          {outcome.message} {attempts > 1 && <span className="muted">(attempt {attempts})</span>}
        </Notice>
      )}
      <label>
        Bearer token
        <input
          name="token"
          type="password"
          autoComplete="off"
          readOnly={isChecking}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      </label>
      <button type="submit" className="primary" aria-busy={isChecking}>
        Sign in
      </button>
      <p className="muted">The token stays in this tab, and is forgotten when you close it.</p>
    </form>
  );
}
