import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "./desk.mjs";
import { boxOf, buttonOf, cardOf, choose, isInView, outcomeOf, sitDown } from "./person.mjs";

test("one page has the calls of all agents, each with its own project and its own answer", async (t) => {
  const { desk, openPage } = await sitDown(t);
  const [one, other] = [await desk.agent("one", "harbour"), await desk.agent("other", "lighthouse")];
  const calls = [
    ...[".git", "tmp.txt", "notes.md"].map((path) => one.call("delete", { path })),
    ...["a.log", "b.log"].map((path) => other.call("delete", { path })),
  ];
  const page = await openPage();
  await page.getByRole("button", { name: "5 waiting" }).waitFor();
  assert.match(await cardOf(page, ".git").innerText(), /one\s+Project\s+\S+\/harbour\s/);
  assert.match(await cardOf(page, "b.log").innerText(), /other\s+Project\s+\S+\/lighthouse\s/);

  assert.equal(await choose(cardOf(page, "b.log"), "Allow once"), "Allowed once.");
  await calls[4]?.text;
  assert.equal(await choose(cardOf(page, "tmp.txt"), "Allow for this run"), "Allowed for this run.");
  await calls[1]?.text;
  await one.call("delete", { path: "later.txt" }).text;
  for (const path of ["a.log", ".git", "notes.md"]) assert.equal(await choose(cardOf(page, path), "Deny"), "Denied.");
  const texts = await Promise.all(calls.map((call) => call.text));
  assert.deepEqual(texts.map((text) => text.includes("denied on the approval page")), [true, false, true, true, false]);
  assert.deepEqual(desk.journal().map(({ path }) => path), ["b.log", "tmp.txt", "later.txt"]);
  assert.equal(desk.links().length, 1);
});

test("each call's time runs from its own arrival, and its card says when that is over", async (t) => {
  const { desk, agent, openPage } = await sitDown(t, { config: 'approval_timeout = "8s"' });
  agent.call("delete", { path: "opens the page" });
  const page = await openPage();
  const calls = ["first", "second"].map((path) => agent.call("delete", { path }));
  await cardOf(page, "first").getByText(/0:0\d left/).waitFor();
  await cardOf(page, "second").getByText(/0:0\d left/).waitFor();
  for (const call of calls) assert.match(await call.text, /nobody answered within 8s.*mooring approve.* --open/);
  assert.equal(await outcomeOf(cardOf(page, "second")), "Nobody answered in time.");
  assert.deepEqual(desk.journal(), []);
});

test("a cancelled call stays in place, so a click that was meant for it approves no other", async (t) => {
  const { desk, agent, openPage } = await sitDown(t);
  const first = agent.call("delete", { path: "tmp.txt" });
  const page = await openPage();
  const second = agent.call("delete", { path: ".git" });
  const [shown, next] = [cardOf(page, "tmp.txt"), cardOf(page, ".git")];
  await buttonOf(next, "Allow once").and(page.locator('[aria-disabled="false"]')).waitFor();
  const [button, before] = [await boxOf(buttonOf(shown, "Allow once")), await boxOf(next)];

  first.cancel();
  assert.match(await outcomeOf(shown), /The agent cancelled the call/);
  await page.mouse.click(button.x + button.width / 2, button.y + button.height / 2);
  assert.deepEqual(await boxOf(next), before);
  assert.ok(await next.getByText("New", { exact: true }).isVisible());
  assert.equal(await choose(next, "Deny"), "Denied.");
  await second.text;
  assert.deepEqual(desk.journal(), []);
});

test("an answer that crosses a cancellation is reported as too late", async (t) => {
  const { desk, agent, openPage } = await sitDown(t);
  const call = agent.call("delete", { path: "tmp.txt" });
  const page = await openPage();
  await page.route("**/answer", async (route) => {
    call.cancel();
    await page.waitForResponse(async (poll) => poll.url().endsWith("/state") && /cancelled/.test(await poll.text()));
    await route.continue();
  });
  assert.match(await choose(cardOf(page, "tmp.txt"), "Allow once"), /^Your answer came too late. The agent cancelled/);
  assert.deepEqual(desk.journal(), []);
});

test("a new card is shown from its top, with buttons that wait a moment", async (t) => {
  const { agent, openPage } = await sitDown(t);
  const content = "line\n".repeat(300);
  agent.call("write", { path: "first.txt", content });
  const page = await openPage();
  await page.getByRole("button", { name: "Show all 300 lines" }).click();
  await page.mouse.wheel(0, 3000);
  await choose(cardOf(page, "first.txt"), "Deny");

  await page.clock.setFixedTime(Date.now() + 60_000);
  agent.call("write", { path: "second.txt", content });
  const card = cardOf(page, "second.txt");
  await card.getByText("New", { exact: true }).waitFor();
  assert.ok(await isInView(card.getByRole("heading", { name: "Run files_write?" })));
  assert.ok(await buttonOf(card, "Allow once").isDisabled());

  await page.getByRole("button", { name: "Clear ended" }).click();
  assert.equal(await page.locator("article").count(), 1);
});

test("the agent is told where its call waits, and approve --open leads back there", async (t) => {
  const { desk, agent, openPage } = await sitDown(t);
  const call = agent.call("delete", { path: "tmp.txt" });
  await (await openPage()).close();
  assert.match(await until(() => agent.progress[0]), /files_delete.*approval page.*mooring approve.* --open/);
  await desk.run("approve", "--open");
  assert.equal(await choose(cardOf(await openPage(), "tmp.txt"), "Allow once"), "Allowed once.");
  assert.equal(await call.text, '{"path":"tmp.txt"}');
});

test("the page outlasts polls and answers that fail, and says when Mooring has gone", async (t) => {
  const { desk, agent, openPage } = await sitDown(t);
  const first = agent.call("delete", { path: "first" });
  const page = await openPage();
  const trouble = page.getByText("Mooring does not answer");
  await page.route("**/{state,answer}", (route) => route.abort());
  await trouble.waitFor();
  await buttonOf(cardOf(page, "first"), "Allow once").click();
  await page.getByText("Mooring did not confirm your answer").waitFor();
  await page.unrouteAll();
  await trouble.waitFor({ state: "hidden" });
  assert.equal(await choose(cardOf(page, "first"), "Allow once"), "Allowed once.");
  await first.text;

  const second = agent.call("delete", { path: "second" });
  // This answer arrives, and only its response is lost.
  await page.route("**/answer", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  assert.equal(await choose(cardOf(page, "second"), "Allow once"), "Allowed once.");
  await second.text;
  assert.deepEqual(desk.journal(), [{ path: "first" }, { path: "second" }]);

  await desk.stop();
  await trouble.waitFor();
});

test("calls can be answered with the keyboard alone, and no stray key answers one", async (t) => {
  const { desk, agent, openPage } = await sitDown(t);
  const first = agent.call("delete", { path: "first" });
  const page = await openPage();
  const second = agent.call("delete", { path: "second" });
  await cardOf(page, "second").waitFor();
  for (const { words, name } of [{ words: "first", name: "Deny" }, { words: "second", name: "Allow once" }]) {
    const button = buttonOf(cardOf(page, words), name);
    await until(() => button.isEnabled());
    await until(() => page.keyboard.press("Tab").then(() => button.evaluate((self) => self.matches(":focus"))));
    assert.ok(await isInView(button));
    await page.keyboard.press("Enter");
    await outcomeOf(cardOf(page, words));
    await page.keyboard.press("Enter");
  }
  await Promise.all([first.text, second.text]);
  assert.deepEqual(desk.journal(), [{ path: "second" }]);
});
