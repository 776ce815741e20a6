/** Finds a Python that can make an environment for the server. */
import { findPrograms, IS_WINDOWS, run } from "./programs";

const OLDEST_MINOR = 11;
const NAMES = IS_WINDOWS
  ? ["py", "python"]
  : ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"];

const DESCRIBE = `
import importlib.util, json, sys
has_venv = all(importlib.util.find_spec(name) for name in ("venv", "ensurepip"))
print(json.dumps({"path": sys.executable, "minor": sys.version_info[1], "hasVenv": has_venv}))
`;

interface Python {
  path: string;
  minor: number;
  hasVenv: boolean;
}

/** The first that will do. Its error says what the best of the others lacks. */
export async function findPython(signal: AbortSignal): Promise<string> {
  const unfit: Python[] = [];
  for (const program of NAMES.flatMap(findPrograms)) {
    const python = await describe(program, signal);
    if (python?.hasVenv && python.minor >= OLDEST_MINOR) return python.path;
    if (python) unfit.push(python);
  }
  throw new Error(whatIsMissing(unfit.sort((a, b) => b.minor - a.minor)[0]));
}

/** Undefined for Python 2, and for a stub that only offers to install Python. */
async function describe(program: string, signal: AbortSignal): Promise<Python | undefined> {
  try {
    return JSON.parse(await run([program, "-I", "-c", DESCRIBE], signal)) as Python;
  } catch {
    return undefined;
  }
}

function whatIsMissing(newest?: Python): string {
  const advice = `Install Python 3.${OLDEST_MINOR} or later, from python.org or your package manager.`;
  if (!newest) return `No Python was found on the PATH. ${advice} Then restart the editor.`;
  const found = `Python 3.${newest.minor}, at \`${newest.path}\`,`;
  if (newest.minor < OLDEST_MINOR) return `${found} is too old. ${advice}`;
  return `${found} lacks its venv module. On Debian and Ubuntu, run \`sudo apt install python3.${newest.minor}-venv\`.`;
}
