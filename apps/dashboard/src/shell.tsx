import { API_ROOT, type ApiSession } from "@flotilla/proto";
import type { ReactElement, ReactNode } from "react";
import { get } from "./api/client.ts";
import { setCredential, useCredential } from "./api/credential.ts";
import { usePolled } from "./api/use-polled.ts";
import { Pages } from "./pages.tsx";
import { SignIn } from "./sign-in.tsx";
import { Link, useLocation } from "./ui/router.tsx";
import { Empty, Loading } from "./ui/states.tsx";
import { ThemeSwitch } from "./ui/theme.tsx";

const SESSION_CHECK_MS = 10_000;
const SECTIONS = {
  "/": "Fleet",
  "/apps": "Applications",
  "/appsets": "ApplicationSets",
  "/migration": "Migration",
} as const;

/** Signing out needs no answer from the coordinator: it unmounts everything that was loaded with the token. */
export function Shell(): ReactElement {
  const credential = useCredential();
  if (credential.kind !== "signed-out") return <SignedIn />;
  return (
    <Frame>
      <SignIn endedBecause={credential.because} />
    </Frame>
  );
}

function SignedIn(): ReactElement {
  const { value: session, error } = usePolled(get<ApiSession>, `${API_ROOT}/session`, SESSION_CHECK_MS);
  return (
    <Frame session={session}>
      {session && <Pages session={session} />}
      {!session && error && <Empty title="Cannot reach the fleet">{error.message} Retrying.</Empty>}
      {!session && !error && <Loading what="the dashboard" />}
    </Frame>
  );
}

type FrameProps = { readonly session?: ApiSession; readonly children: ReactNode };

function Frame({ session, children }: FrameProps): ReactElement {
  return (
    <>
      <a className="skip" href="#content">
        Skip to content
      </a>
      <Header session={session} />
      <main id="content" tabIndex={-1}>
        {children}
      </main>
    </>
  );
}

function Header({ session }: { readonly session?: ApiSession }): ReactElement {
  const section = `/${useLocation().pathname.split("/")[1]}`;
  const hasToken = useCredential().kind === "token";
  return (
    <header className="top">
      <span className="brand">
        <img src="/logo.svg" alt="" width={24} height={24} /> Flotilla
      </span>
      <nav aria-label="Main" className="tabs" hidden={!session}>
        {Object.entries(SECTIONS).map(([href, title]) => (
          <Link key={href} href={href} aria-current={href === section ? "page" : undefined}>
            {title}
          </Link>
        ))}
      </nav>
      <span className="grow" />
      <span className="muted">{session?.user}</span>
      {hasToken && (
        <button type="button" className="quiet" onClick={() => setCredential({ kind: "signed-out" })}>
          Sign out
        </button>
      )}
      <ThemeSwitch />
    </header>
  );
}
