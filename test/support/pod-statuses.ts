// Pod statuses in the shape that a kubelet gives them, for a Pod with one container named `main`.

const AT = "2026-01-01T10:00:00Z";

function podStatus(phase: string, container: { readonly ready?: boolean } & Record<string, unknown>): object {
  const { ready = false } = container;
  const notReady = {
    status: "False",
    reason: "ContainersNotReady",
    message: "containers with unready status: [main]",
  };
  const conditions = [
    { type: "Initialized", status: "True" },
    ...["Ready", "ContainersReady"].map((type) => ({ type, ...(ready ? { status: "True" } : notReady) })),
    { type: "PodScheduled", status: "True" },
  ];
  const base = {
    name: "main",
    image: "example.com/app:1",
    imageID: "",
    ready,
    started: ready,
    restartCount: 0,
  };
  return {
    phase,
    startTime: AT,
    conditions: conditions.map((condition) => ({ ...condition, lastTransitionTime: AT })),
    containerStatuses: [{ ...base, lastState: {}, ...container }],
  };
}

function ended(reason: string, exitCode: number): object {
  return {
    terminated: { reason, exitCode, startedAt: AT, finishedAt: AT, containerID: "containerd://0a1b" },
  };
}

/** One turn of a restart loop: backing off, started again, and just ended. */
function restartLoop(reason: string, exitCode: number): object[] {
  const message = "back-off 5m0s restarting failed container=main pod=web_shop(5f0c)";
  const states = [
    { waiting: { reason: "CrashLoopBackOff", message } },
    { running: { startedAt: AT } },
    ended(reason, exitCode),
  ];
  return states.map((state) =>
    podStatus("Running", { restartCount: 7, state, lastState: ended(reason, exitCode) }),
  );
}

export const RUNNING = podStatus("Running", { ready: true, state: { running: { startedAt: AT } } });
export const CRASH_LOOP = restartLoop("Error", 1);
export const OUT_OF_MEMORY = restartLoop("OOMKilled", 137);
export const FAILED_PULL = [
  { reason: "ImagePullBackOff", message: 'Back-off pulling image "example.com/app:1"' },
  { reason: "ErrImagePull", message: 'failed to pull and unpack image "example.com/app:1": not found' },
].map((waiting) => podStatus("Pending", { state: { waiting } }));
