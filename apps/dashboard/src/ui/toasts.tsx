import type { ApiAccepted } from "@flotilla/proto";
import {
  createContext,
  type ReactElement,
  type ReactNode,
  useCallback,
  useContext,
  useEffect,
  useLayoutEffect,
  useState,
} from "react";
import { asRequestError } from "../api/client.ts";
import { Notice } from "./states.tsx";

const SHOWN_MS = { good: 6_000, bad: 20_000 };

type Toast = { readonly tone: "good" | "bad"; readonly title: string; readonly cause?: string };

/** Shows the answer to a request. `action` names it if it fails, as in "Drain of shard-1 failed". Never rejects. */
type Report = (action: string, answer: Promise<ApiAccepted>) => Promise<void>;

const ReportContext = createContext<Report>(async () => undefined);

export function useReport(): Report {
  return useContext(ReportContext);
}

type ToastsProps = {
  /** A toast goes when this changes: it was about another page, or about an outage that is over. */
  readonly situation: string;
  readonly children: ReactNode;
};

export function Toasts({ situation, children }: ToastsProps): ReactElement {
  const [toast, setToast] = useState<Toast>();
  useLayoutEffect(() => setToast(undefined), [situation]);
  useEffect(() => {
    if (!toast) return undefined;
    const timer = setTimeout(setToast, SHOWN_MS[toast.tone], undefined);
    return () => clearTimeout(timer);
  }, [toast]);
  const report = useCallback<Report>((action, answer) => {
    setToast(undefined);
    return answer.then(
      ({ message }) => setToast({ tone: "good", title: message }),
      (error: unknown) =>
        setToast({ tone: "bad", title: `${action} failed`, cause: asRequestError(error).message }),
    );
  }, []);
  return (
    <ReportContext value={report}>
      {children}
      <div className="toast" aria-live="polite">
        {toast && (
          <Notice tone={toast.tone} title={toast.title}>
            {toast.cause}{" "}
            <button type="button" className="quiet" onClick={() => setToast(undefined)}>
              Dismiss
            </button>
          </Notice>
        )}
      </div>
    </ReportContext>
  );
}
