/** One run at a time. Calls made during a run bring one more, and each call's promise waits for that. */
export function coalesced(job) {
  let running = null;
  let isDue = false;
  async function run() {
    try {
      while (isDue) {
        isDue = false;
        await job();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    isDue = true;
    return (running ??= run());
  };
}
