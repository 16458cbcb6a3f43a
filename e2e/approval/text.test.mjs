import assert from "node:assert/strict";
import { test } from "node:test";
import { buttonOf, isInView, phone, sitDown } from "./person.mjs";

/**
 * Opens the page for a call, and returns a way to find each argument.
 * @param {import("node:test").TestContext} t
 * @param {import("./peer.mjs").Members} given
 * @param {Parameters<typeof sitDown>[1]} [options]
 */
async function show(t, given, options) {
  const { agent, openPage } = await sitDown(t, options);
  agent.call("write", given);
  const page = await openPage();
  /** @param {string} key */
  const argument = (key) => page.locator(".arguments > dl > div > dd").nth(Object.keys(given).indexOf(key));
  return { page, argument };
}

/**
 * Returns some words of an element in the order in which they are drawn, from the left.
 * @param {import("./person.mjs").Locator} element
 * @param {string[]} words
 */
function fromTheLeft(element, words) {
  return element.evaluate((self, words) => {
    /** @param {string} word */
    const leftOf = (word) => {
      const nodes = document.createTreeWalker(self, NodeFilter.SHOW_TEXT);
      while (nodes.nextNode()) {
        const at = nodes.currentNode.textContent?.indexOf(word) ?? -1;
        if (at < 0) continue;
        const range = new Range();
        range.setStart(nodes.currentNode, at);
        range.setEnd(nodes.currentNode, at + word.length);
        return range.getBoundingClientRect().left;
      }
      throw new Error(`${word} is not shown`);
    };
    return words.toSorted((a, b) => leftOf(a) - leftOf(b));
  }, words);
}

test("prose reads in its own order, and a path in the order of its parts", async (t) => {
  const [first, second, third] = ["מסמכים", "חשבונות", "דוח"];
  const { argument } = await show(t, {
    hebrew: "שלח את report אל Dana היום",
    startsInEnglish: "Mooring שולח את הדוח היום",
    english: "Send שלום to the office",
    path: `/home/${first}/${second} ישנים/2026/${third}.pdf`,
    relative: `${first}/${second}`,
    windows: `C:\\${first}\\${second}`,
    command: `rm -r ${first}/${second}/${third} now`,
  });
  for (const [key, words] of Object.entries({
    hebrew: ["היום", "Dana", "report", "שלח"],
    startsInEnglish: ["היום", "שולח", "Mooring"],
    english: ["Send", "שלום", "office"],
    path: ["home", first, second, "2026", third, "pdf"],
    relative: [first, second],
    windows: ["C:", first, second],
    command: ["rm", first, second, third, "now"],
  })) {
    assert.deepEqual(await fromTheLeft(argument(key), words), words, key);
  }
});

test("only deceptive characters are escaped, and an escape differs from the same text typed", async (t) => {
  const given = {
    persian: "می\u200cخواهم", emoji: "❤\ufe0f 👩\u200d💻", crlf: "one\r\ntwo",
    typed: "invoice\\u202efdp.exe", real: "invoice\u202efdp.exe", joined: "pay\u200dpal", loneReturn: "one\rtwo",
  };
  const { page, argument } = await show(t, given);
  assert.equal(await argument("persian").innerText(), given.persian);
  assert.equal(await argument("emoji").innerText(), given.emoji);
  assert.match(await argument("crlf").innerText(), /CRLF\)\.\none\ntwo$/);
  assert.equal(await argument("typed").innerText(), await argument("real").innerText());
  assert.equal(await argument("typed").locator("mark").count(), 0);
  assert.deepEqual(await page.locator("mark").allInnerTexts(), ["\\u202e", "\\u200d", "\\u000d"]);
});

test("markup stays text", async (t) => {
  const markup = '<img src=x onerror="throw 1"></div><script>throw 1</script>';
  const { page, argument } = await show(t, { [markup]: markup, rightToLeft: `שלום ${markup}` });
  assert.equal(await argument(markup).innerText(), markup);
  assert.equal(await page.locator("article :is(img, script)").count(), 0);
});

test("a long file unfolds, with the short arguments beside the buttons", async (t) => {
  const content = Array.from({ length: 300 }, (_, i) => `line ${i + 1}\n`).join("");
  const { page, argument } = await show(t, { path: "/etc/hosts", content, append: false }, phone);
  const heightOf = () => argument("content").evaluate((self) => self.clientHeight);
  assert.ok(await heightOf() < 300);
  await page.getByRole("button", { name: "Show all 300 lines" }).click();
  assert.ok(await heightOf() > 300 * 15);
  await page.evaluate(() => scrollTo(0, 3000));
  const brief = page.locator("footer .brief");
  assert.match(await brief.innerText(), /files_write\s+path \/etc\/hosts\s+append false/);
  const card = page.locator("article");
  for (const element of [brief, buttonOf(card, "Deny"), buttonOf(card, "Show less")]) {
    assert.ok(await isInView(element));
  }
});

test("deep nesting stays a tree, and does not widen a phone's page", async (t) => {
  const nested = Array.from({ length: 14 }).reduce((inner, _, i) => ({ [`level${14 - i}`]: inner }), "the\ninnermost");
  const { page, argument } = await show(t, { nested }, phone);
  await page.getByRole("button", { name: "Show all" }).click();
  assert.equal(await argument("nested").locator("dt").count(), 14);
  assert.equal(await argument("nested").locator(".quoted").innerText(), "the\ninnermost");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), phone.viewport.width);
});
