import { createInterface } from "node:readline";

/** @typedef {Record<string, any>} Members Those of a JSON object. */

/** One end of a JSON-RPC connection, a message to a line. */
export class Peer {
  #output;
  #lastID = 0;
  /** @type {Map<number, (result: Members) => void>} */
  #pending = new Map();

  /**
   * @param {NodeJS.ReadableStream} input
   * @param {NodeJS.WritableStream} output
   * @param {Record<string, (params: Members) => Members | Promise<Members> | void>} methods
   */
  constructor(input, output, methods) {
    this.#output = output;
    createInterface({ input }).on("line", async (line) => {
      const { id, method, params, result, error } = JSON.parse(line);
      if (!method) return this.#pending.get(id)?.(result ?? { error });
      const answer = await methods[method]?.(params);
      if (id === undefined) return;
      this.#send(answer ? { id, result: answer } : { id, error: { code: -32601, message: "no such method" } });
    });
  }

  /**
   * @param {string} method
   * @param {Members} params
   */
  request(method, params) {
    const id = ++this.#lastID;
    /** @type {Promise<Members>} */
    const result = new Promise((resolve) => this.#pending.set(id, resolve));
    this.#send({ id, method, params });
    return { id, result };
  }

  /**
   * @param {string} method
   * @param {Members} params
   */
  notify(method, params) {
    this.#send({ method, params });
  }

  /** @param {Members} message */
  #send(message) {
    this.#output.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
  }
}
