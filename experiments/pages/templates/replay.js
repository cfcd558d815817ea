// Each .replay on the page steps through its own game. `shown` counts frames, and a game may have fewer than moves.

const FRAME_MS = 450;

function startReplay(root) {
  const game = JSON.parse(root.querySelector("script").textContent);
  const slider = root.querySelector("input");
  const playButton = root.querySelector(".play");
  const section = root.closest("details") ?? document.body;
  const last = game.frames.length - 1;
  let shown = 0;
  let timer = null;

  function show(count) {
    shown = Math.max(0, Math.min(last, count));
    const frame = game.frames[shown];
    slider.value = shown;
    showPicture(root, frame.lines.map((number) => game.lines[number]).join("\n"));
    showScores(root, game.names, frame.scores);
    root.querySelector(".count").textContent = `${frame.count} / ${game.moves.length}`;
    root.querySelector(".outcome").replaceChildren(...(shown === last ? breakable(game.outcome) : []));
    pointAtMove(root, frame.count - 1);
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

  function isInSight() {
    const { top, bottom } = section.getBoundingClientRect();
    return root.checkVisibility() && bottom > 0 && top < innerHeight;
  }

  function follow(event) {
    const count = { ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: last }[event.key];
    if (count === undefined || event.altKey || event.ctrlKey || event.metaKey || !isInSight()) return;
    event.preventDefault();
    jump(count);
  }

  slider.max = last;
  slider.oninput = () => jump(Number(slider.value));
  playButton.onclick = () => (timer ? pause() : play());
  root.querySelector(".back").onclick = () => jump(shown - 1);
  root.querySelector(".next").onclick = () => jump(shown + 1);
  showMoves(root, game.moves).forEach((item, index) => {
    item.onclick = () => jump(game.frames.findIndex((frame) => frame.count > index));
  });
  // Keys reach a section only while the focus is in it, so elsewhere they scroll the page as usual.
  section.addEventListener("keydown", follow);
  section.addEventListener("toggle", () => jump(shown));
  show(game.opening);
}

document.querySelectorAll(".replay").forEach(startReplay);
