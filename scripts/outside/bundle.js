// Prints how a host would start an unpacked .mcpb bundle, as the official library computes it.
//
//   node bundle.js DIRECTORY SETTINGS_JSON
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";

const [extensionPath, settings] = process.argv.slice(2);
const manifest = JSON.parse(readFileSync(join(extensionPath, "manifest.json"), "utf8"));
const config = await getMcpConfigForManifest({ manifest, extensionPath, userConfig: JSON.parse(settings), systemDirs: {}, pathSeparator: "/" });
console.log(JSON.stringify(config));
