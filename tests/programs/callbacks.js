// Spends its time in JavaScript that native code has called, and in two functions of one name.
const fs = require("fs");
const { Worker, isMainThread } = require("worker_threads");

function spin(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) {
    sum = (sum * 31 + i) % 1000003;
  }
  return sum;
}

function revive(key, value) {
  for (let i = 0; i < 20000; i++) value = ((value | 0) * 31 + i) % 1000003;
  return value;
}

function parse() {
  return JSON.parse("[1, 2, 3]", revive);
}

const first = { twin() { return JSON.stringify([...Array(50).keys()]); } };
const second = { twin() { return JSON.stringify([...Array(60).keys()]); } };

function main(seconds) {
  while (process.cpuUsage().user < seconds * 1e6) {
    parse();
    spin(50000);
    for (let i = 0; i < 4; i++) first.twin(), second.twin();
  }
}

// `revive` is optimised within a sample or two, unless its first call is held up.
function linger() {
  const until = process.cpuUsage().user + 30000;
  while (process.cpuUsage().user < until) spin(5000);
  return 0;
}

if (isMainThread) {
  if (process.argv.includes("linger")) revive("", { valueOf: linger });
  if (process.argv.includes("worker")) new Worker(__filename, { env: { ...process.env } });
  if (process.argv.includes("wait")) {
    console.log("ready");
    fs.readFileSync(0);
  }
  main(Number(process.argv[2]));
  if (process.argv.includes("die")) process.kill(process.pid, "SIGKILL");
}
