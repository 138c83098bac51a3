// V8's side of the wasm suite. Node's flags choose the tier.
//     v8.mjs compile FILE.wasm N    prints compile_ms=, the best of N
//     v8.mjs run FILE.wasm          prints run_ms= to standard error: the time in _start alone
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

function milliseconds(work) {
    const start = performance.now();
    work();
    return performance.now() - start;
}

// V8 caches modules by their bytes, so each copy gets a custom section with a name of its own.
function distinct(bytes, number) {
    const name = Buffer.from(String(number));
    return Buffer.concat([bytes, Buffer.from([0, name.length + 1, name.length]), name]);
}

function compile(bytes, repeats) {
    let best = Infinity;
    for (let i = 0; i < repeats; i++) {
        const copy = distinct(bytes, i);
        best = Math.min(best, milliseconds(() => new WebAssembly.Module(copy)));
    }
    console.log(`compile_ms=${best}`);
}

function run(bytes, path) {
    const wasi = new WASI({ version: "preview1", args: [path], returnOnExit: true });
    const imports = { wasi_snapshot_preview1: wasi.wasiImport };
    const instance = new WebAssembly.Instance(new WebAssembly.Module(bytes), imports);
    const ms = milliseconds(() => { process.exitCode = wasi.start(instance); });
    console.error(`run_ms=${ms}`);
}

const [command, path, repeats] = process.argv.slice(2);
if (command === "compile")
    compile(readFileSync(path), Number(repeats));
else
    run(readFileSync(path), path);
