// The page works without this script. It adds buttons that copy, says that a form is on its way, keeps a server's row
// where it was, and shows the result of a login with a code when there is one.

const pollMilliseconds = 1000;
const placeKey = "mooring-row";

/** @param {HTMLButtonElement} button follows the element whose text it copies. */
function offerCopy(button) {
  const source = /** @type {HTMLElement} */ (button.previousElementSibling);
  button.hidden = false;
  button.setAttribute("aria-live", "polite");
  button.addEventListener("blur", () => { button.textContent = "Copy"; });
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(source);
      button.textContent = "Selected";
    }
  });
}

/**
 * Marks a form as on its way. It can still be sent again, since a person may have stopped the first request.
 * @param {SubmitEvent} event
 */
function noteSubmit({ target, submitter }) {
  const form = /** @type {HTMLFormElement} */ (target);
  const row = form.closest(".server");
  form.setAttribute("aria-busy", "true");
  if (row) {
    sessionStorage.setItem(placeKey, JSON.stringify({ id: row.id, top: row.getBoundingClientRect().top }));
    submitter?.replaceChildren("Working…");
  }
}

/** Scrolls the row that the person has acted on to where they last saw it, and its message into view. */
function restorePlace() {
  /** @type {{id: string, top: number} | null} */
  const place = JSON.parse(sessionStorage.getItem(placeKey) ?? "null");
  sessionStorage.removeItem(placeKey);
  const message = document.querySelector("[autofocus]");
  const row = message?.closest(".server");
  if (message instanceof HTMLElement && row && row.id === place?.id) {
    message.focus({ preventScroll: true });
    scrollBy(0, row.getBoundingClientRect().top - place.top);
    message.scrollIntoView({ block: "nearest" });
  }
}

/**
 * Loads the page again once a login has moved on, unless the person is typing or has sent a form.
 * @param {HTMLElement} login
 */
async function follow(login) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, pollMilliseconds));
    const response = await fetch(String(login.dataset.stageAt), { redirect: "manual" }).catch(() => null);
    const mustSignIn = response?.type === "opaqueredirect";
    const hasMovedOn = mustSignIn || response?.ok && await response.text() !== login.dataset.stage;
    const isBusy = document.querySelector("[aria-busy]") || document.activeElement instanceof HTMLInputElement;
    if (hasMovedOn && !isBusy) {
      location.reload();
      return;
    }
  }
}

for (const button of document.querySelectorAll(".copy button")) offerCopy(/** @type {HTMLButtonElement} */ (button));
for (const login of document.querySelectorAll("[data-stage]")) follow(/** @type {HTMLElement} */ (login));
addEventListener("submit", noteSubmit);
// A page that the browser has kept for Back may show what is no longer so.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
restorePlace();
