"use strict";
const readline = require("readline");

function draw([, , head, legs, antennae, eyes, tail]) {
  if (antennae) console.log(" " + " !".repeat(antennae));
  if (head) console.log(` (${["   ", "o  ", "o o"][eyes]})`);
  for (const left of [1, 3, 5]) {
    console.log(`${legs >= left ? "-" : " "} [ ]${legs > left ? " -" : ""}`);
  }
  if (tail) console.log("   T");
}

function main() {
  const most = [0, 1, 1, 6, 2, 2, 1];
  const have = most.map(() => 0);
  let turns = 0;
  // In terminal mode readline would wrap the prompt in cursor movements, which count as output.
  const lines = readline.createInterface({
    input: process.stdin,
    output: process.stdout,
    terminal: false,
    prompt: "Input dice roll: ",
  });

  lines.on("line", (line) => {
    const roll = Number(line);
    if (!most[roll]) {
      console.log("Roll must be between 1 and 6.");
    } else {
      turns += 1;
      const ready = roll === 1 || have[roll === 4 || roll === 5 ? 2 : 1];
      if (ready && have[roll] < most[roll]) {
        have[roll] += 1;
        draw(have);
      } else {
        console.log(" Can't add a part.");
      }
    }
    if (have.some((count, part) => count < most[part])) {
      lines.prompt();
    } else {
      console.log("Congratulations you have completed your cootie!");
      console.log(`It took you ${turns} turns to finish your cootie.`);
      lines.close();
    }
  });
  lines.prompt();
}

main();
