// A bot in JavaScript. Enter it as "exec:node examples/bot.js". docs/protocol.md has the rest.
const lines = require("node:readline").createInterface({ input: process.stdin });

lines.on("line", (line) => {
  const { legal, seed } = JSON.parse(line);
  // It lays a tile if it can, and lets the seed choose which move.
  const placements = legal.filter((move) => move.startsWith("place"));
  const choices = placements.length ? placements : legal;
  console.log(choices[seed % choices.length]);
});
