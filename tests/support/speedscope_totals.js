// Reads a file with speedscope's own importer, and prints each profile's weights as JSON.
// Usage: node speedscope_totals.js RELEASE_FOLDER FILE
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

// The package is a web page with no exports, so its script is made to hand over the importer and
// to stop before it draws anything.
function loadImporter(folder) {
  const name = fs.readdirSync(folder).find((file) => /^speedscope.*\.js$/.test(file));
  const source = fs.readFileSync(path.join(folder, name), "utf8");
  const use = /async function \w+\(\w+,\w+\)\{return\(await (\w+)\)\.importProfileGroupFromText/;
  const location = { protocol: "file:", hash: "" };
  const page = { console: { log() {}, warn() {} }, TextDecoder, TextEncoder, location, navigator: {} };
  page.window = page.self = page;
  page.matchMedia = () => ({ matches: false, addEventListener() {} });
  page.addEventListener = () => {};
  vm.runInNewContext(source.replace(use, "globalThis.importer=$1;return;$&"), page);
  return page.importer;
}

async function main(folder, file) {
  const importer = await loadImporter(folder);
  const group = await importer.importProfileGroupFromText(file, fs.readFileSync(file, "utf8"));
  const profiles = group.profiles.map((profile) => {
    const frames = {};
    profile.forEachFrame((frame) => {
      const [self, total] = frames[frame.name] || [0, 0];
      frames[frame.name] = [self + frame.getSelfWeight(), total + frame.getTotalWeight()];
    });
    return { name: profile.getName(), total: profile.getTotalWeight(), frames };
  });
  console.log(JSON.stringify(profiles));
}

main(...process.argv.slice(2));
