// Bundles the extension and its pages into dist/, with the licences of what they hold.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const common = { bundle: true, minify: true, metafile: true, logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([
  build({
    ...common,
    entryPoints: ["src/extension.ts"],
    outdir: "dist",
    platform: "node",
    target: "node20",
    external: ["vscode"],
  }),
  build({
    ...common,
    entryPoints: ["chat", "agent", "setup", "compare"].map((page) => ({ in: `webview/${page}/main.tsx`, out: page })),
    outdir: "dist/webview",
    target: "chrome128",
    loader: { ".ttf": "file" },
  }),
]);

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
const notices = [...packages].sort().map((folder) => {
  const licences = readdirSync(folder).filter((name) => /^licen[cs]e/i.test(name));
  const texts = licences.map((name) => readFileSync(`${folder}/${name}`, "utf8"));
  return [`# ${folder.split("node_modules/").at(-1)}`, ...texts].join("\n\n");
});
writeFileSync("dist/THIRD_PARTY_NOTICES.txt", notices.join("\n\n"));
