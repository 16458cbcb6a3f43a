import assert from "node:assert/strict";
import { test } from "node:test";
import { buttonOf, choose, isInView, phone, sitDown } from "./person.mjs";

/**
 * Has the server ask for a form, and opens the page.
 * @param {import("node:test").TestContext} t
 * @param {import("./peer.mjs").Members} form
 * @param {Parameters<typeof sitDown>[1]} [options]
 */
async function ask(t, form, options) {
  const { agent, openPage } = await sitDown(t, options);
  const requestedSchema = { type: "object", ...form };
  const { text } = agent.call("ask", { message: "Some questions.", requestedSchema });
  const page = await openPage();
  const card = page.locator("article");
  /** Sends the form, and returns what the server got. */
  const send = async () => {
    assert.equal(await choose(card, "Send"), "Sent.");
    const { action, content } = JSON.parse(await text);
    assert.equal(action, "accept");
    return content;
  };
  return { page, card, send };
}

test("what a form shows is what is sent", async (t) => {
  const lines = "\nDear all,\r\n\r\nthe tide is late.\n";
  const { card, send } = await ask(t, { properties: {
    cc: { type: "string", default: "office@example.com" },
    body: { type: "string", default: lines },
    edited: { type: "string", default: "a\nb" },
    code: { type: "string", minLength: 3, default: "x" },
    count: { type: "integer", minimum: 1, default: 0 },
    size: { type: "string", enum: ["small", "large"], default: "huge" },
    file: { type: "string", default: "invoice\u202efdp.exe" },
  } });
  assert.equal(await card.getByLabel("body").inputValue(), lines.replaceAll("\r", ""));
  assert.equal(await card.getByLabel("code").inputValue(), "");
  assert.equal(await card.locator("mark").innerText(), "\\u202e");
  await card.getByLabel("cc").clear();
  await card.getByLabel("edited").fill("a\nb\nc");
  assert.deepEqual(await send(), { body: lines, edited: "a\nb\nc", file: "invoice\u202efdp.exe" });
});

test("fields take what a person expects", async (t) => {
  const { card, send } = await ask(t, { required: ["reason"], properties: {
    note: { type: ["string", "null"] },
    reason: { anyOf: [{ type: "string" }, { type: "null" }] },
    share: { type: "number" },
    urgent: { type: "boolean", default: true },
    begins: { type: "string", format: "date-time" },
    ends: { type: "string", format: "date-time", default: "2026-02-01T10:00:00.123456Z" },
    day: { type: "string", format: "date" },
  } }, { timezoneId: "America/St_Johns" });
  assert.equal(await card.getByLabel("ends").inputValue(), "2026-02-01T06:30");
  await card.getByLabel("note").fill("hello");
  await card.getByLabel("share").fill(".5");
  await card.getByLabel("No answer").check();
  await card.getByLabel("begins").fill("2026-01-31T09:30");
  await card.getByLabel("day").fill("2026-03-01");
  assert.deepEqual(await send(), {
    note: "hello", reason: null, share: 0.5,
    begins: "2026-01-31T09:30:00-03:30", ends: "2026-02-01T10:00:00.123456Z", day: "2026-03-01",
  });
});

test("a form with a mistake is not sent, and loses nothing", async (t) => {
  const { page, card, send } = await ask(t, { required: ["name"], properties: {
    name: { type: "string" }, age: { type: "integer" },
    day: { type: "string", format: "date" }, town: { type: "string" },
  } });
  await card.getByLabel("age").fill("old");
  await card.getByLabel("town").fill("Hull");
  await card.getByLabel("day").press("1");
  await buttonOf(card, "Send").click();
  await card.getByText("Complete it, or clear it").waitFor();
  await card.getByLabel("day").fill("2026-03-01");
  await buttonOf(card, "Send").click();
  for (const words of ["Nothing was sent", "An answer is required", "That is not a number"]) {
    await card.getByText(words).waitFor();
  }
  await page.keyboard.type("Ada"); // The first field with a problem has the focus.
  await card.getByLabel("age").fill("36");
  assert.deepEqual(await send(), { name: "Ada", age: 36, day: "2026-03-01", town: "Hull" });
});

test("an answer that the host refuses is not reported as sent", async (t) => {
  const { card } = await ask(t, { required: ["missing"], properties: {} });
  assert.match(await choose(card, "Send"), /^Not sent, and the server was told that you declined: .*missing/);
});

test("a half-filled form outlasts a reload", async (t) => {
  const { page, card, send } = await ask(t, { properties: {
    name: { type: "string" }, cc: { type: "string", default: "office" }, urgent: { type: "boolean" },
    tags: { type: "array", items: { enum: ["red", "green"] }, default: ["red"] },
  } });
  await card.getByLabel("name").fill("Ada");
  await card.getByLabel("cc").clear();
  await card.getByLabel("Yes").check();
  await card.getByLabel("red").uncheck();
  await card.getByLabel("green").check();
  await page.reload();
  assert.deepEqual(await send(), { name: "Ada", urgent: true, tags: ["green"] });
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
});

test("Tab keeps each field of a long form in view", async (t) => {
  const names = Array.from({ length: 24 }, (_, i) => `field ${i}.`);
  const fields = names.map((name, i) => [name, { type: "string", default: i % 3 ? "" : "a\nb" }]);
  const { page, card } = await ask(t, { properties: Object.fromEntries(fields) }, phone);
  await card.focus();
  for (const [key, order] of Object.entries({ "Tab": names, "Shift+Tab": names.toReversed().slice(1) })) {
    for (const name of order) {
      await page.keyboard.press(key);
      assert.ok(await isInView(card.getByLabel(name).and(page.locator(":focus"))), `${name} is hidden after ${key}`);
    }
  }
});
