import assert from "node:assert/strict";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { Desk, until } from "./desk.mjs";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Locator} Locator */

export const desktop = { viewport: { width: 900, height: 800 } };
export const phone = { viewport: { width: 360, height: 700 } };

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
after(() => browser.close());

/**
 * Returns a desk with one agent, and a way to follow the links that its $BROWSER is given.
 * The test fails if a script of the page does.
 * @param {import("node:test").TestContext} t
 * @param {import("playwright-core").BrowserContextOptions & {config?: string}} options
 */
export async function sitDown(t, { config, ...options } = {}) {
  const desk = new Desk(config);
  const context = await browser.newContext({ ...desktop, ...options });
  /** @type {Error[]} */
  const errors = [];
  context.on("weberror", (error) => errors.push(error.error()));
  t.after(async () => {
    await context.close();
    await desk.close();
    assert.deepEqual(errors, []);
  });
  let followed = 0;
  const openPage = async () => {
    const link = await until(() => desk.links()[followed]);
    followed++;
    const page = await context.newPage();
    await page.goto(link);
    return page;
  };
  return { desk, agent: await desk.agent("the-agent"), openPage };
}

/**
 * Returns the card that shows some words.
 * @param {Page} page
 * @param {string} words
 */
export const cardOf = (page, words) => page.locator("article").filter({ hasText: words });

/**
 * @param {Locator} card
 * @param {string} name
 */
export const buttonOf = (card, name) => card.getByRole("button", { name, exact: true });

/**
 * Waits for a card to end, and returns what it says of that.
 * @param {Locator} card
 */
export const outcomeOf = (card) => card.locator(".outcome:visible").innerText();

/**
 * Presses a button, and returns the outcome.
 * @param {Locator} card
 * @param {string} name
 */
export async function choose(card, name) {
  await buttonOf(card, name).click();
  return outcomeOf(card);
}

/**
 * Returns where an element is in the window.
 * @param {Locator} element
 */
export async function boxOf(element) {
  const box = await element.boundingBox();
  assert.ok(box, "it is not shown");
  return box;
}

/**
 * Reports whether nothing covers the middle of an element, nor its lower edge.
 * @param {Locator} element
 */
export function isInView(element) {
  return element.evaluate((self) => {
    const { x, y, width, height } = self.getBoundingClientRect();
    return [y + height / 2, y + height - 2].every((at) => self.contains(document.elementFromPoint(x + width / 2, at)));
  });
}
