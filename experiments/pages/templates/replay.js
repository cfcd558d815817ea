// Each .replay on the page steps through its own game. The keys go to the one used last.

const FRAME_MS = 450;
let followKey = null;

function startReplay(root) {
  const game = JSON.parse(root.querySelector("script").textContent);
  const slider = root.querySelector("input");
  const playButton = root.querySelector(".play");
  const last = game.moves.length;
  let shown = 0;
  let timer = null;

  function show(count) {
    shown = Math.max(0, Math.min(last, count));
    const frame = game.frames[shown];
    slider.value = shown;
    showPicture(root, frame.lines.map((number) => game.lines[number]).join("\n"));
    showScores(root, game.names, frame.scores);
    root.querySelector(".count").textContent = `${shown} / ${last}`;
    root.querySelector(".outcome").textContent = shown === last ? game.outcome : "";
    pointAtMove(root, shown - 1);
  }

  function pause() {
    clearInterval(timer);
    timer = null;
    playButton.textContent = "Play";
  }

  function jump(count) {
    pause();
    show(count);
  }

  function play() {
    if (shown === last) show(0);
    timer = setInterval(() => (shown < last ? show(shown + 1) : pause()), FRAME_MS);
    playButton.textContent = "Pause";
  }

  function follow(event) {
    const count = { ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: last }[event.key];
    if (count === undefined || event.altKey || event.ctrlKey || event.metaKey || !root.checkVisibility()) return;
    event.preventDefault();
    jump(count);
  }

  slider.max = last;
  slider.oninput = () => jump(Number(slider.value));
  playButton.onclick = () => (timer ? pause() : play());
  root.querySelector(".back").onclick = () => jump(shown - 1);
  root.querySelector(".next").onclick = () => jump(shown + 1);
  showMoves(root, game.moves).forEach((item, index) => (item.onclick = () => jump(index + 1)));
  for (const type of ["pointerdown", "focusin"]) {
    (root.closest("details") ?? root).addEventListener(type, () => (followKey = follow));
  }
  root.closest("details")?.addEventListener("toggle", () => jump(shown));
  followKey ??= follow;
  show(game.opening);
}

document.querySelectorAll(".replay").forEach(startReplay);
document.addEventListener("keydown", (event) => followKey?.(event));
