// Plays a person at the approval page, in headless Chromium. For each WORDS and BUTTON, it waits
// for the call that shows those words and presses its button. It prints what each showed, as JSON.
// It presses none until WAITING calls are on the page together.
// Usage: browser.mjs CHROMIUM ADDRESS WAITING [WORDS BUTTON]...
import { chromium } from "playwright-core";

const [executablePath, address, waiting, ...answers] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
try {
  const page = await browser.newPage();
  page.on("pageerror", (error) => console.error(error));
  await page.goto(address);
  page.setDefaultTimeout(120_000);
  await page.getByRole("button", { name: `${waiting} waiting` }).waitFor();
  const shown = [];
  for (let i = 0; i < answers.length; i += 2) {
    const call = page.locator("article").filter({ hasText: answers[i] });
    shown.push(await call.innerText());
    await Promise.all([
      page.waitForRequest((request) => request.method() === "POST").then((request) => request.response()),
      call.getByRole("button", { name: answers[i + 1], exact: true }).click(),
    ]);
  }
  console.log(JSON.stringify(shown));
} finally {
  await browser.close();
}
