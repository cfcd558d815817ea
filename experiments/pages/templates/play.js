// The page knows no rules. It shows what the server sends, and sends back what is clicked.

const BOT_PAUSE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 450;
const root = document.querySelector(".game");
const byId = (id) => document.getElementById(id);
let view = null; // The server's latest account of the game.
let area = null; // The picture's viewBox.
let step = null; // The chosen step, whose moves are on offer.
let botTimer = null;

const isStep = (choice) => choice.then.length > 0;
const hasSpot = (choice) => Boolean(choice.box && area);
const stepButtons = () => view.choices.filter((choice) => isStep(choice) && !hasSpot(choice));

async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body && post).catch(() => {
    throw new Error("The server does not answer. Is the command still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { isStale: response.status === 409 });
  return answer;
}

// One request at a time, so a double click plays one move.
async function send(path, fields, handle = showView) {
  if (view && root.ariaBusy === "true") return;
  clearTimeout(botTimer);
  root.ariaBusy = "true";
  try {
    handle(await request(path, fields && { revision: view.revision, ...fields }));
  } catch (error) {
    if (error.isStale) await request("/game").then(showView, () => {});
    byId("error").textContent = error.message;
  } finally {
    root.ariaBusy = "false";
  }
}

function preview(markup) {
  byId("move-preview").innerHTML = markup;
  root.classList.toggle("previewing", Boolean(markup));
}

function moveButton(choice, ...content) {
  const [show, hide] = [() => preview(choice.preview), () => preview("")];
  const play = () => send("/move", { move: choice.name });
  const handlers = { onclick: play, onpointerenter: show, onfocus: show, onpointerleave: hide, onblur: hide };
  return make("button", { className: "move", ...handlers }, ...content);
}

function offer(choice) {
  const content = [hasSpot(choice) ? "" : choice.name, choice.note && make("span", { className: "note" }, choice.note)];
  const button = isStep(choice)
    ? make("button", { className: "step", ariaPressed: choice === step, onclick: () => choose(choice) }, ...content)
    : moveButton(choice, ...content);
  button.dataset.name = choice.name;
  if (!hasSpot(choice)) return byId(isStep(choice) ? "steps" : "buttons").append(button);

  const [x, y, width, height] = choice.box;
  const across = (length) => `${(100 * length) / area.width}%`;
  const down = (length) => `${(100 * length) / area.height}%`;
  Object.assign(button.style, { left: across(x - area.x), top: down(y - area.y), width: across(width), height: down(height) });
  button.classList.add("spot");
  button.title = button.ariaLabel = choice.note ? `${choice.name} (${choice.note})` : choice.name;
  byId("spots").append(button);
}

function choose(chosen) {
  const focused = document.activeElement.matches(".step");
  step = chosen;
  for (const id of ["spots", "steps", "buttons"]) byId(id).replaceChildren();
  [...view.choices, ...(step?.then ?? [])].forEach(offer);
  byId("steps").hidden = stepButtons().length < 2;
  byId("step-preview").innerHTML = step?.preview ?? "";
  preview("");
  byId("help").textContent = view.notice || help();
  if (focused) root.querySelector("[aria-pressed=true]")?.focus();
}

function help() {
  if (!view.choices.length) return "";
  const advice = root.querySelector(".spot.move") ? "Click something yellow to play it." : "Click a button to play it.";
  if (root.querySelector(".spot.step")) return `Each blue frame offers other moves. ${advice}`;
  return stepButtons().length > 1 ? `${advice} R or a right click goes through the buttons below.` : advice;
}

function nextStep(event) {
  const steps = view ? stepButtons() : [];
  if (steps.length < 2) return;
  event.preventDefault();
  choose(steps[(steps.indexOf(step) + 1) % steps.length]);
}

function showHints({ adviser, moves }) {
  const choices = view.choices.flatMap((choice) => (isStep(choice) ? choice.then : choice));
  const buttons = moves.map(({ move, weight, value }) =>
    moveButton(
      choices.find((choice) => choice.name === move),
      move,
      make("span", { className: "note" }, `weight ${Math.round(100 * weight)}%, value ${value}`),
    ),
  );
  byId("hints").replaceChildren(make("p", { className: "faded" }, `Best moves, says ${adviser}:`), ...buttons);
}

function showView(latest) {
  view = latest;
  area = showPicture(root, view.picture);
  if (area) root.querySelector(".overlay").setAttribute("viewBox", [area.x, area.y, area.width, area.height].join(" "));
  byId("status").textContent = view.status;
  byId("error").textContent = "";
  byId("hints").replaceChildren();
  byId("undo").disabled = !view.can_undo;
  byId("hint").disabled = view.turn !== "person";
  choose(view.choices.find(isStep));
  showScores(root, view.names, view.scores);
  showMoves(root, view.moves);
  pointAtMove(root, view.moves.length - 1);
  root.dataset.turn = view.turn;
  if (view.turn === "bot") botTimer = setTimeout(() => send("/bot", {}), BOT_PAUSE_MS);
}

byId("undo").onclick = () => send("/undo", {});
byId("hint").onclick = () => send("/hint", {}, showHints);
byId("new").onclick = () => {
  if (view.turn === "nobody" || !view.can_undo || confirm("Give up this game?")) send("/new", {});
};
root.querySelector(".stage").oncontextmenu = nextStep;
document.onkeydown = (event) => {
  if (event.key.toLowerCase() === "r" && !event.ctrlKey && !event.metaKey) nextStep(event);
};
send("/game");
