import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { Peer } from "./peer.mjs";

const mooring = join(import.meta.dirname, "../../bin/mooring");

/**
 * Returns the first value of look that is not false or empty. Its limit only ends a test that would hang.
 * @template T
 * @param {() => T | Promise<T>} look
 * @returns {Promise<NonNullable<T>>}
 */
export async function until(look) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(10)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`gave up waiting for ${look}`);
}

/** A desk is a home with a config, its worker, and a $BROWSER that only notes its links. */
export class Desk {
  home = realpathSync(mkdtempSync(join(tmpdir(), "mooring-")));
  #env = {
    PATH: process.env.PATH,
    HOME: this.home,
    MOORING_CONFIG: join(this.home, "mooring.hcl"),
    BROWSER: `sh -c 'echo $0 >> ${this.home}/links'`,
  };
  /** @type {import("node:child_process").ChildProcess[]} */
  #agents = [];
  /** @type {(() => void)[]} */
  #cancellations = [];

  /** @param {string} more lines for the config */
  constructor(more = "") {
    writeFileSync(join(this.home, "links"), "");
    writeFileSync(join(this.home, "journal"), "");
    writeFileSync(this.#env.MOORING_CONFIG, `
      approver "approval-web" {}
      server "files" {
        command = ${JSON.stringify(process.execPath)}
        args    = ${JSON.stringify([join(import.meta.dirname, "server.mjs"), join(this.home, "journal")])}
        tools { approve = ["delete", "write"] }
      }
      ${more}
    `);
  }

  /** @param {string} name */
  #lines(name) {
    return readFileSync(join(this.home, name), "utf8").split("\n").slice(0, -1);
  }

  /** Returns what $BROWSER has been started with. */
  links() {
    return this.#lines("links");
  }

  /** Returns the arguments of each call that has reached the server. */
  journal() {
    return this.#lines("journal").map((line) => JSON.parse(line));
  }

  /** @param {string[]} args */
  run(...args) {
    return promisify(execFile)(mooring, args, { env: this.#env, cwd: this.home });
  }

  /**
   * Starts an agent that shows no forms, in the home.
   * @param {string} name
   * @param {string} [root] a folder below the home, which the agent names as its root
   */
  async agent(name, root) {
    const folder = join(this.home, root ?? "");
    mkdirSync(folder, { recursive: true });
    const args = ["serve", "--stdio", "--expose", "*"];
    const child = spawn(mooring, args, { env: this.#env, cwd: this.home, stdio: ["pipe", "pipe", "ignore"] });
    this.#agents.push(child);
    /** @type {string[]} */
    const progress = [];
    const peer = new Peer(child.stdout, child.stdin, {
      "roots/list": () => ({ roots: [{ uri: pathToFileURL(folder).href }] }),
      "notifications/progress": ({ message }) => void progress.push(message),
    });
    const capabilities = root ? { roots: {} } : {};
    const clientInfo = { name, version: "1" };
    await peer.request("initialize", { protocolVersion: "2025-11-25", capabilities, clientInfo }).result;
    peer.notify("notifications/initialized", {});
    await peer.request("tools/list", {}).result;
    return {
      progress,
      /**
       * @param {string} tool
       * @param {import("./peer.mjs").Members} given
       */
      call: (tool, given) => {
        const params = { name: `files_${tool}`, arguments: given, _meta: { progressToken: crypto.randomUUID() } };
        const { id, result } = peer.request("tools/call", params);
        const cancel = () => peer.notify("notifications/cancelled", { requestId: id });
        this.#cancellations.push(cancel);
        return {
          /** @type {Promise<string>} */
          text: result.then((result) => result.content?.[0].text ?? JSON.stringify(result)),
          cancel,
        };
      },
    };
  }

  /** Ends the agents and their worker. It may be called again. */
  async stop() {
    const agents = this.#agents.splice(0);
    for (const cancel of this.#cancellations.splice(0)) cancel();
    await Promise.all(agents.map((agent) => agent.stdin?.end() && once(agent, "exit")));
    if (agents.length > 0) await this.run("stop");
  }

  async close() {
    await this.stop();
    rmSync(this.home, { recursive: true });
  }
}
