// What a person does with a browser. Most actions return the text of the page that they end at.

/**
 * @param {import("playwright-core").BrowserContext} context
 * @param {string} name is the person's at the company's provider.
 */
export async function openTabs(context, name) {
  /** @type {string[]} */
  const replicas = [];
  /** @type {string[]} */
  const errors = [];
  context.setDefaultTimeout(90_000);
  context.on("response", (response) => {
    const replica = response.headers()["x-replica"];
    if (replica && response.request().isNavigationRequest()) replicas.push(`${new URL(response.url()).pathname}=${replica}`);
  });
  /** @type {string[]} */
  const addresses = [];
  context.on("request", (request) => addresses.push(request.url()));
  context.on("weberror", (error) => errors.push(String(error.error())));
  context.on("console", (message) => message.text().includes("Content Security Policy") && errors.push(message.text()));
  /** @type {Record<string, import("playwright-core").Page>} */
  const tabs = { first: await context.newPage() };
  let page = tabs.first;
  /** @type {Promise<unknown>} */
  let loading;

  const text = () => page.innerText("body");
  /** @param {string} label */
  const control = (label) => page.getByRole("button", { name: label, exact: true }).or(page.getByRole("link", { name: label, exact: true }));
  /** @param {() => Promise<unknown>} act */
  async function navigate(act) {
    await Promise.all([page.waitForEvent("load"), act()]);
    return text();
  }
  /** @param {string} label */
  const click = (label) => navigate(() => control(label).click());
  /** @param {string} user */
  async function signInIfAsked(user) {
    if (!page.url().includes("/interaction/")) return text();
    await page.fill("input[name=user]", user);
    return click("Allow");
  }
  const focused = () => page.evaluate(() => {
    const element = /** @type {HTMLElement} */ (document.activeElement);
    return element.ariaLabel ?? (element instanceof HTMLInputElement ? element.name : element.innerText);
  });

  /** @satisfies {Record<string, (argument: string) => Promise<string>>} */
  const actions = {
    text, click, focused,
    allow: signInIfAsked,
    visit: (address) => page.goto(address).then(text),
    open: (address) => page.goto(address).then(() => signInIfAsked(name)),
    link: (label) => click(label).then(() => signInIfAsked(`${name}-upstream`)),
    back: () => page.goBack().then(text),
    reload: () => page.reload().then(text),
    address: async () => page.url(),
    tab: async (id) => {
      page = tabs[id] ??= await context.newPage();
      return page.bringToFront().then(text);
    },
    row: (server) => page.innerText(`#server-${server}`),
    see: (words) => page.getByText(words).first().waitFor().then(text),
    // Begins a click whose page may be long in coming. finish waits for that page.
    begin: async (label) => {
      loading = page.waitForEvent("load");
      return control(label).click({ noWaitAfter: true }).then(() => "");
    },
    finish: () => loading.then(text),
    // The second click comes while the first one's request is on its way.
    doubleClick: (label) => navigate(() => control(label).evaluate((/** @type {HTMLElement} */ button) => {
      button.click();
      setTimeout(() => button.click(), 15);
    })),
    // Follows a link that opens a new tab.
    popUp: async (label) => {
      [page] = await Promise.all([context.waitForEvent("page"), control(label).click()]);
      return page.waitForLoadState().then(text);
    },
    enterCode: async (code) => {
      await page.fill("input[name=user_code]", code);
      await click("Continue");
      await click("Continue");
      return signInIfAsked(`${name}-upstream`);
    },
    type: (keys) => page.keyboard.type(keys).then(() => ""),
    enter: () => navigate(() => page.keyboard.press("Enter")),
    press: (key) => page.keyboard.press(key).then(text),
    tabTo: async (label) => {
      for (let presses = 0; presses < 100; presses++) {
        await page.keyboard.press("Tab");
        if (await focused() === label) return "reached";
      }
      return "not reached";
    },
    // Presses the main button of the page's form, after giving the form another address.
    sendFormTo: (address) => navigate(() => page.locator("main form .main").evaluate((/** @type {HTMLButtonElement} */ button, address) => {
      button.formAction = address;
      button.click();
    }, address)),
    clipboard: () => page.evaluate(() => navigator.clipboard.readText()),
    // Says how far a server's row is from the top of the window.
    top: async (server) => String(Math.round((await page.locator(`#server-${server}`).boundingBox())?.y ?? NaN)),
    scrollTo: (server) => page.locator(`#server-${server}`).evaluate((row) => row.scrollIntoView({ block: "center" })).then(() => ""),
    // Returns the last address that the browser has asked for and that has some text in it.
    lastRedirect: async (part) => String(addresses.findLast((address) => address.includes(`${part}?`))),
    labelOf: (words) => page.locator(".button, button", { hasText: words }).first().evaluate((/** @type {HTMLElement} */ found) => found.ariaLabel ?? found.innerText),
    leave: () => context.close().then(() => ""),
    markup: () => page.content(),
    forget: (cookie) => context.clearCookies({ name: new RegExp(cookie) }).then(() => ""),
    cookies: async () => (await context.cookies()).map((cookie) => `${cookie.name} at ${cookie.path}`).join("\n"),
    replicas: async () => replicas.splice(0).join(" "),
    // Looks at the page on a phone in the dark and on a desktop, and returns what is wrong. A path has pictures saved.
    inspect: async (path) => {
      for (const [suffix, width, colorScheme] of /** @type {const} */ ([["-phone", 340, "dark"], ["", 760, "light"]])) {
        await page.setViewportSize({ width, height: 480 });
        await page.emulateMedia({ colorScheme });
        if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) errors.push(`it is wider than ${width} pixels`);
        if (path) await page.screenshot({ path: `${path}${suffix}.png`, fullPage: true });
      }
      return errors.splice(0).join("\n");
    },
  };
  return { actions, page: () => page };
}
