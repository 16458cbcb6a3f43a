// Takes the manual's picture of the approval page. Run it with: e2e/approval/run.sh e2e/approval/screenshot.mjs
import { join } from "node:path";
import { test } from "node:test";
import { until } from "./desk.mjs";
import { buttonOf, cardOf, sitDown } from "./person.mjs";

test("the manual's picture", async (t) => {
  const config = `rule "hosts" {
    tools  = ["files_write"]
    action = "ask"
    reason = "This file is outside the project."
  }`;
  const { desk, openPage } = await sitDown(t, { config, viewport: { width: 900, height: 1150 } });
  const [gemini, opencode] = [await desk.agent("gemini-cli", "harbour"), await desk.agent("opencode", "lighthouse")];
  gemini.call("delete", { path: "build/tmp.txt" });
  const page = await openPage();
  const content = Array.from({ length: 40 }, (_, i) => `10.0.7.${i + 1}\tberth-${i + 1}.example\n`).join("");
  opencode.call("write", { path: "/etc/hosts", content });
  await until(() => buttonOf(cardOf(page, "/etc/hosts"), "Deny").isEnabled());
  await page.evaluate((home) => {
    for (const text of document.querySelectorAll(".facts bdi")) {
      text.textContent = text.textContent.replace(home, "/src");
    }
  }, desk.home);
  await page.screenshot({ path: join(import.meta.dirname, "../../docs/approval-page.png") });
});
