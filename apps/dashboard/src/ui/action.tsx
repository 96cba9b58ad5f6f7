import type { ApiAccepted } from "@flotilla/proto";
import { type FormEvent, type ReactElement, type ReactNode, useRef, useState } from "react";
import { useReport } from "./toasts.tsx";
import { useFocusFallback } from "./use-focus-fallback.ts";

type ActionProps = {
  readonly label: string;
  /** What it acts on, for the report of a failure. */
  readonly subject?: string;
  readonly look?: "primary" | "danger" | "quiet";
  readonly allowed: boolean;
  /** Given the fields of the confirmation, if there is one. */
  readonly run: (fields: FormData) => Promise<ApiAccepted>;
  /** Asks this first, with `children` as the explanation. */
  readonly question?: string;
  /** Why it cannot be done now. The question then shows this in place of `children`, and cannot be confirmed. */
  readonly refusal?: string;
  /** Called as the question opens. */
  readonly onAsk?: () => void;
  /** There is nothing to confirm until the explanation has loaded. */
  readonly isLoading?: boolean;
  readonly children?: ReactNode;
};

/** A button that calls the API and reports the answer. */
export function Action(props: ActionProps): ReactElement {
  const { label, subject, look, allowed, run, question, refusal, onAsk, isLoading, children } = props;
  const report = useReport();
  const dialog = useRef<HTMLDialogElement>(null);
  const button = useRef<HTMLButtonElement>(null);
  useFocusFallback(button);
  const [busy, setBusy] = useState(false);
  const perform = async (fields: FormData): Promise<void> => {
    if (busy) return;
    setBusy(true);
    await report(subject ? `${label} of ${subject}` : label, run(fields));
    setBusy(false);
  };
  const ask = (): void => {
    onAsk?.();
    dialog.current?.showModal();
  };
  const confirm = (event: FormEvent<HTMLFormElement>): void =>
    void perform(new FormData(event.currentTarget));
  return (
    <>
      <button
        ref={button}
        type="button"
        className={look}
        disabled={!allowed}
        aria-busy={busy}
        title={allowed ? undefined : "Your account may not do this"}
        onClick={() => (question ? ask() : void perform(new FormData()))}
      >
        {label}
      </button>
      {question && (
        <dialog
          ref={dialog}
          aria-label={question}
          onClose={(event) => event.currentTarget.querySelector("form")?.reset()}
        >
          <form method="dialog" onSubmit={confirm}>
            <h2>{question}</h2>
            {refusal ? <p>{refusal}</p> : children}
            <footer>
              <button type="button" onClick={() => dialog.current?.close()}>
                Cancel
              </button>
              {!isLoading && (
                <button
                  type="submit"
                  disabled={Boolean(refusal)}
                  className={look === "danger" ? "danger" : "primary"}
                >
                  {label}
                </button>
              )}
            </footer>
          </form>
        </dialog>
      )}
    </>
  );
}
