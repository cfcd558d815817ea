// Talking to the server, one request at a time. What is asked for meanwhile is done next.

const BOT_PAUSE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 450;
const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [500, 8000];
let view = null; // The server's latest account of the game.
let pending = null; // The path of the request that is under way.
let queued = null; // The arguments of the one to follow it.
let failures = 0;
let timer = null;

async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body && post).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (!answer) throw new Error("The server does not answer. Is the command still running?");
  if (!response.ok) throw Object.assign(new Error(answer.error), { isStale: response.status === 409 });
  return answer;
}

async function send(path, fields, handle = showView) {
  if (pending) {
    queued = [path, fields, handle];
    return showProgress();
  }
  clearTimeout(timer);
  pending = path;
  showProgress();
  try {
    handle(await request(path, fields && { revision: view.revision, ...fields }));
    failures = 0;
    showError("");
  } catch (error) {
    failures += 1;
    await recover(error);
  }
  pending = null;
  goOn();
}

async function recover(error) {
  if (error.isStale) await request("/game").then(showView, () => {});
  const isRetried = pending === "/bot" || !view;
  if (!isRetried) showError(error.message);
  else showError(error.isStale ? "" : `${error.message} Trying again…`);
}

// Whatever became of the last request, a bot whose turn it is gets asked.
function goOn() {
  const next = queued;
  queued = null;
  if (next) return send(...next);
  showProgress();
  const pause = failures ? Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS) : BOT_PAUSE_MS;
  if (!view) timer = setTimeout(() => send("/game"), pause);
  else if (view.turn === "bot") timer = setTimeout(() => send("/bot", {}), pause);
}
